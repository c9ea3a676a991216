"""Names as people type them."""

import unicodedata
from collections.abc import Iterable


def one_spelling(names: Iterable[str]) -> list[str]:
    """Each name as it was first spelt. Case, Unicode form and spacing make no other name."""
    first: dict[str, str] = {}
    return [first.setdefault(_folded(name), name) for name in names]


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
