"""Renew the record of operations and Cortex-M4F instructions per frame, which the tests hold every recipe to.

python -m bench.cost_record
"""

import json
from importlib.metadata import version
from pathlib import Path

from bench.fit_targets import measure
from bench.stand_ins import VARIANTS
from lowvq.embedded.costs.target import load_target

RECORD = Path(__file__).with_suffix(".json")


def costs(variant: str) -> dict[str, int]:
    measured = measure(variant, load_target("cortex-m4f"))
    return {"operations": round(measured.operations.sum()), "instructions": round(measured.instructions)}


if __name__ == "__main__":
    tools = {name: version(name) for name in ("llvmlite", "ziglang")}
    text = json.dumps({"tools": tools, "per_frame": {variant: costs(variant) for variant in VARIANTS}}, indent=2)
    RECORD.write_text(text + "\n")
    print(text)
