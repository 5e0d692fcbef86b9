"""Renew the record of operations and Cortex-M4F instructions per frame, which the tests hold every recipe to.

    python -m bench.cost_record

It runs seeded tables on seeded sound, so neither retraining nor new clips move it.
"""

import json
from importlib.metadata import version
from pathlib import Path

from bench.fit_targets import measure
from bench.stand_ins import VARIANTS
from lowvq.embedded.costs.firmware import compiler_version
from lowvq.embedded.costs.target import load_target
from lowvq.settings import bundled

RECORD = Path(__file__).with_suffix(".json")
GCC = "arm-none-eabi-gcc"
GCC_VARIANTS = tuple(variant for variant in VARIANTS if variant in bundled("recipes") or "16000" in variant)


def costs(variant: str) -> dict[str, int]:
    measured = measure(variant, load_target("cortex-m4f"))
    return {"operations": round(measured.operations.sum()), "instructions": round(measured.instructions)}


def gcc_costs(variant: str) -> dict[str, int]:
    measured = {level: measure(variant, load_target("cortex-m4f"), f"{GCC} {level}") for level in ("-O2", "-Os")}
    return {f"instructions under GCC {level}": round(it.instructions) for level, it in measured.items()}


if __name__ == "__main__":
    tools = {name: version(name) for name in ("llvmlite", "ziglang")} | {GCC: compiler_version(GCC)}
    per_frame = {
        variant: costs(variant) | (gcc_costs(variant) if variant in GCC_VARIANTS else {}) for variant in VARIANTS
    }
    text = json.dumps({"tools": tools, "per_frame": per_frame}, indent=2)
    RECORD.write_text(text + "\n")
    print(text)
