"""File patterns whose `{fields}` say which frame a file belongs to."""

import glob
import re
from collections.abc import Mapping
from pathlib import Path

FIELD = re.compile(r"\{(\w+)\}")

_FILLED = re.compile(rf"{FIELD.pattern}|\*\*/")
_TOKEN = re.compile(r"(\{\w+\}|\*\*/|\*)")


class Pattern:
    """`{name}` and `*` match within one folder's name or one file's; `**/` matches any folders.

    A name that comes twice must match the same text. Stars are fields too, named by their order.
    """

    def __init__(self, text: str) -> None:
        parts = _TOKEN.split(text.removeprefix("./"))
        literals, tokens = parts[::2], parts[1::2]
        if text.startswith("/") or not text.strip("./"):
            raise ValueError("needs a path from `root`; put the folder itself in `root`")
        if re.search("[{}]", "".join(literals)):
            raise ValueError("has a stray brace; a field is written {name}")
        self.text, self.fixed_characters = text, len("".join(literals))
        self.fields: list[str] = []
        expression, self._glob = re.escape(literals[0]), glob.escape(literals[0])
        for token, literal in zip(tokens, literals[1:], strict=True):
            name = token.strip("{}")
            if name == token:
                name += str(sum(field.rstrip("0123456789") == token for field in self.fields))
            if name in self.fields:
                expression += f"(?P=f{self.fields.index(name)})"
            else:
                matches = {"**/": "(?:[^/]+/)*", "*": "[^/]*?"}.get(token, "[^/]+?")
                expression += f"(?P<f{len(self.fields)}>{matches})"
                self.fields.append(name)
            expression += re.escape(literal)
            star = token if token == "**/" else "" if self._glob.endswith("*") else "*"
            self._glob += star + glob.escape(literal)
        self._expression = re.compile(expression)

    def find(self, root: Path) -> dict[str, dict[str, str]]:
        """Each matching file's path from `root`, with its fields. Hidden files do not match."""
        found = {}
        for path in glob.iglob(self._glob, root_dir=root, recursive=True):  # noqa: PTH207
            if (
                self._expression.fullmatch(name := Path(path).as_posix())
                and (root / path).is_file()
            ):
                found[name] = self.fields_of(name)
        return found

    def fields_of(self, path: str) -> dict[str, str]:
        """Of a path that matches."""
        match = self._expression.fullmatch(path)
        assert match
        return dict(zip(self.fields, match.groups(), strict=True))


def fill(template: str, fields: Mapping[str, str]) -> str:
    """`**/` stands for the folders that a pattern's first `**/` matched."""
    return _FILLED.sub(lambda field: fields.get(field[1] or "**/0", field[0]), template)
