"""Splits an OBJ or MTL file into statements."""

import codecs
import io
import math
from collections.abc import Iterator


def statements(data: bytes) -> Iterator[tuple[int, str, str]]:
    """The line number, keyword in lower case, and rest of each."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("latin-1")
    begun: list[str] = []
    for number, line in enumerate(io.StringIO(text + "\n\n", newline=None), 1):
        line = line.strip()
        if line.endswith("\\") and not line.startswith("#"):
            begun.append(line[:-1])
            continue
        words, begun = " ".join([*begun, line]).split(None, 1), []
        if words and not words[0].startswith("#"):
            yield number, words[0].lower(), "".join(words[1:]).partition(" #")[0].strip()


def numbers(text: str, least: int) -> list[float]:
    try:
        values = [float(word) for word in text.split()]
    except ValueError:
        values = []
    if len(values) < least or not all(map(math.isfinite, values)):
        raise ValueError(f"{text!r:.60} is not {least} or more finite numbers")
    return values
