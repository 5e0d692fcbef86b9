"""What is left of a file when libsndfile has stopped reading it: tags, padding, or audio that it missed."""

import os
import re

CHECKED = ("WAV", "WAVEX", "RF64", "AIFF", "CAF", "AU", "FLAC", "MP3", "OGG")
FEWEST_BYTES = 512  # editors leave a little junk
MP3_PADDING = 0.15  # seconds: an encoder's last two frames may hold no audio
MOST_PADDING = 1 << 20
_TAGS = (b"TAG", b"ID3", b"APETAGEX", b"LYRICSBEGIN")
_CHUNK = re.compile(rb"\0?(?!RIFF|FORM)[A-Za-z_(][\w )]{3}(.{4})", re.DOTALL)  # a pad byte, a name and a size


def undecoded_bytes(descriptor: int, container: str, seconds: float) -> int:
    """How many bytes lie past the descriptor's position, if they may be audio. `seconds` were decoded."""
    left = os.fstat(descriptor).st_size - (used := os.lseek(descriptor, 0, os.SEEK_CUR))
    spare = FEWEST_BYTES + (MP3_PADDING * used / seconds if container == "MP3" else 0)
    if left < spare or container not in CHECKED:
        return 0
    rest = os.read(descriptor, MOST_PADDING)
    if rest.startswith(_TAGS) or len(set(rest)) <= 1:
        return 0
    chunk = _CHUNK.match(rest)
    fits = chunk and min(int.from_bytes(chunk[1], "little"), int.from_bytes(chunk[1], "big")) <= left
    return 0 if fits else left
