"""Names in the C that cannot collide, whatever the export, its words and its kernels are called.

Three parties name things: the interface, the kernels, and the compiler, which puts the export's name before the state's
structs and sizes. In the rendered text, a mark before a name says whose it is. `settled` then takes the marks off.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from lowvq.errors import UsageError

INTERFACE, COMPILER = "\ue000", "\ue001"  # for private use, so in no source
MARKS = INTERFACE + COMPILER
OTHER_FILES = ("main", "test", "vectors")
STANDARD_HEADERS = (
    "arm_acle", "assert", "complex", "ctype", "errno", "features", "fenv", "float", "inttypes", "iso646", "limits",
    "locale", "math", "setjmp", "signal", "stdarg", "stdbool", "stddef", "stdint", "stdio", "stdlib", "string",
    "strings", "tgmath", "time", "unistd", "wchar", "wctype",
)  # fmt: skip
_TOKEN = re.compile(rf'/\*.*?\*/|"(?:\\.|[^"\\\n])*"|(?P<name>[{MARKS}]?\b[A-Za-z_]\w*)', re.DOTALL | re.ASCII)


def check_name(name: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,30}", name) or name in OTHER_FILES:
        raise UsageError(
            f"{name!r} cannot name the C: use up to 31 lower-case letters, digits and _, starting with a letter, "
            f"and not {', '.join(OTHER_FILES)}"
        )


def settled(files: Mapping[str, str]) -> dict[str, str]:
    """The files without their marks. Where two parties want one name, the interface keeps it, then the kernels."""
    code = {path: text for path, text in files.items() if path.endswith((".c", ".h", ".ino"))}
    wanted = {found["name"] for text in code.values() for found in _TOKEN.finditer(text)} - {None}
    given: dict[str, str] = {}
    taken: set[str] = set()
    for name in sorted(wanted, key=lambda name: ({INTERFACE: 0, COMPILER: 2}.get(name[0], 1), name)):
        free = name.lstrip(MARKS)
        while free in taken:
            free += "_"
        given[name] = free
        taken.add(free)
    renamed = {path: _TOKEN.sub(lambda found: given.get(found[0], found[0]), text) for path, text in code.items()}
    return {path: re.sub(f"[{MARKS}]", "", text) for path, text in (dict(files) | renamed).items()}


def enumerators(words: Sequence[str]) -> list[str]:
    """LIGHTS_ON for "lights on". A word with no Latin letter or digit, or whose name is taken, gets its index."""
    names = ["COUNT"]  # the interface has a WORD_COUNT
    for index, word in enumerate(words):
        unaccented = "".join(c for c in unicodedata.normalize("NFKD", unicode(word)) if not unicodedata.combining(c))
        name = "_".join(re.findall("[A-Z0-9]+", unaccented.upper())) or str(index)
        while name in names:
            name += f"_{index}"
        names.append(name)
    return names[1:]


def unicode(text: str) -> str:
    """A folder's name that is not UTF-8 reaches Python with its bytes as surrogates. They are read as Latin-1."""
    latin = re.sub("[\udc80-\udcff]", lambda byte: chr(ord(byte[0]) - 0xDC00), text)
    return latin.encode(errors="replace").decode()


def printable_lines(text: str) -> list[str]:
    """With a space for each character that could hide or reorder what follows it."""
    return [
        "".join(c if c.isprintable() else " " for c in line).rstrip() for line in unicode(text).strip().splitlines()
    ]
