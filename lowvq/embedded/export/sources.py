"""Write a model as a folder of C."""

import logging
import zlib
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from lowvq.embedded.compiler import c_text, tree
from lowvq.embedded.compiler.c_data import Declarations, array_initialiser
from lowvq.embedded.compiler.c_expressions import BUILT_INS
from lowvq.embedded.compiler.c_functions import FunctionWriter
from lowvq.embedded.compiler.program import FLOW, Program, stage_of
from lowvq.embedded.export import names
from lowvq.embedded.export.host import Host
from lowvq.embedded.export.saying import saying
from lowvq.embedded.export.writing import MARK, replace_all
from lowvq.errors import UsageError, nearest
from lowvq.kernels import decoder
from lowvq.kernels.confidence import CERTAIN
from lowvq.model.model import Model

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("lowvq.embedded.export"),
    undefined=jinja2.StrictUndefined,
    keep_trailing_newline=True,
    trim_blocks=True,
)
TEMPLATES.filters.update(string=c_text.string, comment=c_text.comment, array=array_initialiser)
# Each file is rendered from the template of the same name. "lowvq" stands for the export's name.
_HOST_FILES = "main.c", "test.c", "vectors.h", "Makefile"
LAYOUTS = {
    "plain": ("lowvq.h", "lowvq.c", *_HOST_FILES, "CMakeLists.txt", "README.md", "NOTICE"),
    "arduino": (
        "library.properties", "src/lowvq.h", "src/lowvq.c", "examples/Listen/Listen.ino",
        *(f"extras/{file}" for file in _HOST_FILES), "README.md", "NOTICE",
    ),
}  # fmt: skip
PDM_RATE = 16000  # Hz: the one that Arduino's PDM library offers on every board


class Sources:
    """The C of one model. `stage_of_function` says which stage each of the outer C functions belongs to."""

    def __init__(self, program: Program, name: str = "lowvq") -> None:
        declarations = Declarations(program.layout, names.COMPILER + name)
        # These come first so that each struct's sizes take the names of its own fields.
        used = [key for key, kind in program.types.items() if program.layout.fields(kind)]
        structs = {key: declarations.struct(program.types[key]) for key in reversed(used)}
        functions = tree.functions_under(*program.entries.values())
        flow = [function for function in functions if function.file == program.flush.file or function is program.feed]
        calls = (node for function in flow for node in tree.walk(*function.body) if isinstance(node, tree.Call))
        stages = {call.function: stage for call in calls if (stage := stage_of(call))}
        writer = FunctionWriter(declarations)
        for function in functions:
            writer.write(function, is_stage=function in stages)
        self.stage_of_function = {writer.names[it]: stage for it, stage in (dict.fromkeys(flow, FLOW) | stages).items()}
        self._program, self._function_names, self._name = program, writer.names, names.INTERFACE + name
        self._values = {
            "mark": MARK,
            "name": self._name,
            "NAME": self._name.upper(),
            "program": program,
            "assembly": program.assembly,
            "words": [*map(names.unicode, program.assembly.words)],
            "enumerators": names.enumerators(program.assembly.words),
            "columns": decoder,
            "certain": CERTAIN,
            "control_struct": declarations.struct(program.state["decoder"]["control"]),
            "declarations": declarations,
            "structs": structs,
            "tables": {
                key: declarations.initialiser(program.types[key], program.values[key])
                for key in used
                if program.types[key].constant
            },
            "call": self._call,
            "has_floats": program.has_floats,
            "built_ins": [text for key, text in BUILT_INS.items() if key in writer.expression.built_ins_used],
            "functions": writer.definitions.values(),
            "origin": None,
        }

    def render(self, files: Sequence[str], **more: Any) -> dict[str, str]:
        """The text of files that are to be compiled together."""
        values = self._values | more
        return names.settled({file: TEMPLATES.get_template(Path(file).name).render(values) for file in files})

    def _call(self, entry: str, *others: str) -> str:
        """A call from the interface to a kernel: its tables and states, then its other arguments in order."""
        function, types = self._program.entries[entry], self._program.types
        tables = f"{self._name}_tables()"
        places = {
            types["pipeline"]: tables,
            types["pipeline"]["decoder"]["control"]: f"&{tables}->decoder.control",
            types["state"]: "&state->pipeline",
            types["state"]["decoder"]["control"]: "&state->pipeline.decoder.control",
            types.get("decimator"): f"&{self._name}_filters",
            types.get("decimator_state"): "&state->decimator",
        }
        arguments = [places[kind] for kind in function.used_parameters.values() if kind in places]
        return f"{self._function_names[function]}({', '.join([*arguments, *others])})"


def export(
    model: Model,
    folder: str | Path,
    name: str = "lowvq",
    *,
    input_rate: int | None = None,
    words: Iterable[str] | None = None,
    layout: str = "plain",
) -> list[Path]:
    """Write `name`.h and `name`.c, with an example, a self-test and the files that build them. Returns their paths.

    Every public name in the C starts with `name`, so models with different names link into one firmware. The C takes
    samples at `input_rate`, a multiple of the model's rate, and listens for `words`. `layout` is "plain" or "arduino".
    """
    names.check_name(name)
    if layout not in LAYOUTS:
        raise UsageError(f"there is no layout {layout!r}{nearest(layout, LAYOUTS)}")
    hides_a_header = name in names.STANDARD_HEADERS
    if layout == "arduino" and hides_a_header:
        raise UsageError(f"{name!r} cannot name an Arduino library, since it would hide C's own {name}.h")
    if layout == "arduino" and input_rate is None and PDM_RATE % model.recipe.rate == 0:
        input_rate = PDM_RATE
    origin = {"version": version("lowvq"), "digest": model.digest, "credits": names.printable_lines(model.credits)}
    model = model if words is None else model.with_options(words=words)
    program = Program(model.assemble(), input_rate)
    texts = Sources(program, name).render(
        LAYOUTS[layout],
        origin=origin,
        layout=layout,
        home="../src/" if layout == "arduino" else "",
        hides_a_header=hides_a_header,
        **_vectors(program, model),
    )
    files = {Path(folder, file.replace("lowvq", name)): text for file, text in texts.items()}
    replace_all(files)
    return list(files)


def _vectors(program: Program, model: Model) -> Mapping[str, Any]:
    """A saying of a word, and what Python makes of it: the words, and each frame's checksums of the state."""
    said = saying(program, model)
    host, checksums, heard = Host(program), [], []
    host.listen_for(said.word, said.threshold)
    for block in said.blocks:
        heard += host.feed(block)
        checksums.append([zlib.crc32(memory) >> 1 for memory in host.memory().values()])
    heard += host.flush()
    if not heard:
        logging.getLogger(__name__).warning(
            "found no sound in which this model hears a word, so its self-test compares only the state"
        )
    return {"said": said, "parts": list(host.memory()), "checksums": np.array(checksums), "heard": heard}
