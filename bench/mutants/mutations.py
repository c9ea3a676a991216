"""Finds every one-token change to the renderer's source, and draws some."""

import ast
import random
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from itertools import chain, islice, pairwise, zip_longest
from pathlib import Path
from typing import NamedTuple

RENDERER = Path(__file__).parents[2] / "renderer"

# A file of the renderer belongs to the first stage that has a pattern for it.
STAGES = {
    "draws": ("numeric/draws.py", "numeric/streams.py", "record.py", "spec/distributions.py"),
    "rasteriser": ("raster/*", "numeric/vectors.py"),
    "shading": ("shading/*",),
    "sensor": ("sensor/*",),
    "labels": ("labels/*",),
    "layout": ("worlds/*", "scenarios/*"),
    "time": ("clips/*", "rig.py"),
    "arithmetic": ("numeric/*",),
    "library": ("data/*",),
    "models": ("models/*",),
    "declaration": ("*",),
}

_OPERATORS = {
    "+": "-",
    "-": "+",
    "*": "/",
    "/": "*",
    "//": "*",
    "%": "//",
    "**": "*",
    "&": "|",
    "|": "&",
    "^": "&",
    "<<": ">>",
    ">>": "<<",
    "and": "or",
    "or": "and",
    "min": "max",
    "max": "min",
    "floor": "ceil",
    "ceil": "floor",
}
_COMPARISONS = {
    "<": (">", "<="),
    "<=": (">=", "<"),
    ">": ("<", ">="),
    ">=": ("<=", ">"),
    "==": ("!=",),
    "!=": ("==",),
}
_SYMBOL = re.compile(rb"#[^\n]*|([-+*/%&|^<>]+|and|or)")
_RELATION = re.compile(rb"#[^\n]*|([<>=!]=?)")


class Mutation(NamedTuple):
    stage: str
    file: str
    function: str
    line: int
    offset: int  # of the token, in bytes from the start of the file
    kind: str  # operator, comparison, constant or index
    old: str
    new: str

    def applied_to(self, source: bytes) -> bytes:
        return source[: self.offset] + self.new.encode() + source[self.offset + len(self.old) :]

    def shown_in(self, source: bytes) -> str:
        """Its line, with the change marked."""
        marked = self._replace(new=f"[{self.old} => {self.new}]").applied_to(source)
        return marked.splitlines()[self.line - 1].decode().strip()


_Site = tuple[int, str, str, Sequence[str]]  # offset, kind, the token, and what it may become


class _File:
    def __init__(self, source: bytes) -> None:
        self._source = source
        self._line_starts = [0, 0, *(end.end() for end in re.finditer(b"\n", source))]

    def _start(self, node: ast.expr) -> int:
        return self._line_starts[node.lineno] + node.col_offset

    def _end(self, node: ast.expr) -> int:
        return self._line_starts[node.end_lineno or 0] + (node.end_col_offset or 0)

    def _between(self, operands: Sequence[ast.expr], pattern: re.Pattern[bytes]) -> Iterator[_Site]:
        for left, right in pairwise(operands):
            for found in pattern.finditer(self._source, self._end(left), self._start(right)):
                token = (found[1] or b"").decode()
                if token in _OPERATORS:
                    yield found.start(), "operator", token, [_OPERATORS[token]]
                elif token in _COMPARISONS:
                    yield found.start(), "comparison", token, _COMPARISONS[token]

    def sites(self, node: ast.AST, index: bool = False) -> Iterator[_Site]:
        match node:
            case ast.BinOp(left, _, right) | ast.AugAssign(left, _, right):
                yield from self._between([left, right], _SYMBOL)
            case ast.BoolOp(_, values):
                yield from self._between(values, _SYMBOL)
            case ast.Compare(left, _, others):
                yield from self._between([left, *others], _RELATION)
            case ast.UnaryOp(ast.USub()):
                yield self._start(node), "operator", "-", ["+"]
            case ast.Call(ast.Name(name) | ast.Attribute(_, name)) if name in _OPERATORS:
                yield self._end(node.func) - len(name), "operator", name, [_OPERATORS[name]]
            case ast.Constant(int() | float() as value):
                token = self._source[self._start(node) : self._end(node)].decode()
                near = [repr(other) for other in _neighbours(value)]
                yield self._start(node), "index" if index else "constant", token, near
        for field, children in ast.iter_fields(node):
            for child in children if isinstance(children, list) else [children]:
                if isinstance(child, ast.AST) and field not in ("annotation", "returns"):
                    yield from self.sites(child, index or field == "slice")


def _neighbours(value: float) -> list[float]:
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        return [value + 1, value - 1] if value else [1]
    return [value * 2, value / 2] if value else [1.0]


def tokens_in(stage: str, file: str, source: bytes) -> Iterator[list[Mutation]]:
    """For each token that can change, its changes."""
    reader, tree = _File(source), ast.parse(source)
    for top in chain.from_iterable(
        n.body if isinstance(n, ast.ClassDef) else [n] for n in tree.body
    ):
        name = top.name if isinstance(top, ast.FunctionDef) else "the module"
        for offset, kind, old, news in reader.sites(top):
            place = (stage, file, name, source.count(b"\n", 0, offset) + 1, offset)
            yield [Mutation(*place, kind, old, new) for new in news]


def files_of(stage: str, renderer: Path = RENDERER) -> list[str]:
    def stage_of(file: str) -> str:
        return next(name for name, held in STAGES.items() if any(fnmatch(file, p) for p in held))

    files = sorted(path.relative_to(renderer).as_posix() for path in renderer.rglob("*.py"))
    return [file for file in files if stage_of(file) == stage]


def draw_mutations(
    seed: int, count: int, stages: Sequence[str], renderer: Path = RENDERER
) -> list[Mutation]:
    """The stages take turns, and within one each token is as likely. More only adds to the list."""
    queues = []
    for stage in dict.fromkeys(stages):
        dice, files = random.Random(f"{seed} {stage}"), files_of(stage, renderer)
        tokens = [t for f in files for t in tokens_in(stage, f, (renderer / f).read_bytes())]
        dice.shuffle(tokens)
        queues.append([dice.choice(changes) for changes in tokens])
    return list(islice(filter(None, chain.from_iterable(zip_longest(*queues))), count))
