"""Tells a new population or light from a mistyped name of an inherited one."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher
from typing import Any

from framegate.factory.config.yamlfile import Keys, Places
from framegate.renderer.spec.models import MODELS

_THINGS, _LIGHTS = ("scene", "things"), ("look", "light")
_ALIKE = 0.8  # one letter wrong in five


class NewNames:
    """What one layer of a config does to the populations and the lights."""

    def __init__(self) -> None:
        self._entries: dict[Keys, dict[Any, Any]] = {}
        self._inherited: dict[Keys, list[Any]] = {}
        self._named: set[Keys] = set()

    def note(self, under: Keys, entries: dict[Any, Any], layer: dict[Any, Any]) -> None:
        """Call it before `layer` is merged into `entries`."""
        if under in (_THINGS, _LIGHTS):
            if self._entries.get(under) is not entries:
                self._entries[under], self._inherited[under] = entries, list(entries)
            self._named |= {(*under, name) for name in layer}

    def refuse_slips(self, places: Places) -> None:
        """A layer that names an inherited entry too knows of it, and cannot have meant that one."""
        for under, entries in self._entries.items():
            inherited = self._inherited[under]
            unnamed = [str(name) for name in inherited if (*under, name) not in self._named]
            for name, entry in entries.items():
                if not unnamed or name in inherited or not isinstance(entry, dict):
                    continue
                problem = _slip_in(str(name), entry, unnamed)
                if under == _THINGS:
                    problem = problem or _unnamed_model(str(name), entry, unnamed)
                if problem:
                    raise places.error((*under, name), f"is a new name: {problem}")


def _slip_in(name: str, entry: dict[Any, Any], inherited: Collection[str]) -> str | None:
    """Why a new entry looks meant to change one of `inherited`, if it does."""
    words = _words(name)
    for known in inherited:
        theirs = _words(known)
        if "".join(words) == "".join(theirs) or (
            len(words) == len(theirs) and all(map(_alike, words, theirs))
        ):
            return f"did you mean {known}? To add another, give it a name that is less like that"
    if entry == {"weight": 0} or (entry.get("count") == 0 and "model" not in entry):
        return f"it would add nothing and remove nothing; inherited: {', '.join(inherited)}"
    return None


def _unnamed_model(name: str, entry: dict[Any, Any], inherited: Collection[str]) -> str | None:
    """A population without a `model` is of people, which one named `cars` cannot mean."""
    last = _words(name)[-1:]
    models = (model for model in MODELS if model != "person")
    model = next((m for m in models if _words(m)[-1:] == last), None)
    if model is None or "model" in entry:
        return None
    return (
        f"with no model it would add people. Write `model: {model}` or `model: person`, or change "
        f"one of those inherited: {', '.join(inherited)}"
    )


def _words(name: str) -> list[str]:
    """In lower case, and without the endings that tell a plural from its singular."""
    return [re.sub("(?<=..)[es]+$", "", word) for word in re.findall(r"[a-z]+|\d+", name.lower())]


def _alike(word: str, other: str) -> bool:
    if word.isdecimal() or other.isdecimal():
        return word == other
    return sorted(word) == sorted(other) or SequenceMatcher(None, word, other).ratio() >= _ALIKE
