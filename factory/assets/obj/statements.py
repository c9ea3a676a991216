"""Splits an OBJ or MTL file into statements."""

import io
import math
from collections.abc import Iterator


def statements(data: bytes) -> Iterator[tuple[int, str, str]]:
    """The line number, keyword in lower case, and rest of each."""
    text = data.decode("utf-8-sig", errors="replace")  # comments come in any encoding
    if "\0" in text:
        raise ValueError("an OBJ or MTL file must be UTF-8 text, and this is binary or UTF-16")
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
