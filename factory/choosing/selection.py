"""A selection such as `light == night and has(rider)`. It is parsed, and never run as code."""

import ast
import difflib
import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple, NoReturn

import numpy as np

from framegate.factory.choosing.facts import Fact, Facts
from framegate.gate.errors import InputError
from framegate.renderer.frame import Array, Frame

Where = str | Callable[[Frame], object]
MAX_CHARACTERS = 2000

_MOST_PARTS = 400  # of the syntax tree, which bounds its depth too
_COMPARISONS: Mapping[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda value, among: reduce(np.logical_or, (value == each for each in among)),
    ast.NotIn: lambda value, among: reduce(np.logical_and, (value != each for each in among)),
}
_EXAMPLE = "light == night and has(person, 20 <= height_px < 60)"


class _Scope(NamedTuple):
    facts: Facts
    frame: Frame
    objects: Array | None = None  # inside `has` or `count`


_Value = Callable[[_Scope], Any]


class Selection:
    """Checked against all the runs that it will be asked about, so a mistyped name is an error.

    A function is given each frame's `objects` and `record`, and no pixels.
    """

    def __init__(self, where: Where, runs: Sequence[Facts]) -> None:
        self._runs, self._text = runs, str(where)
        self.tables: set[str] | None = None  # those of the record that it reads, if that is known
        if callable(where):
            self._holds: _Value = lambda scope: where(scope.frame)
            return
        if len(where) > MAX_CHARACTERS:
            self._refuse(f"is over the limit of {MAX_CHARACTERS:,} characters")
        try:
            tree = ast.parse(" ".join(where.split()), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            self._refuse(f"cannot be read; write it like `{_EXAMPLE}`")
        if sum(1 for _ in ast.walk(tree)) > _MOST_PARTS:
            self._refuse(f"is over the limit of {_MOST_PARTS} names, values and operators")
        self.tables = set()
        self._holds = self._condition(tree, of_objects=False)

    def holds(self, facts: Facts, frame: Frame) -> bool:
        return bool(self._holds(_Scope(facts, Frame(objects=frame.objects, record=frame.record))))

    def _refuse(self, problem: str) -> NoReturn:
        raise InputError(f"--where {self._text:.200}: {problem}")

    def _unknown(self, name: str, what: str, known: Collection[str]) -> NoReturn:
        near = difflib.get_close_matches(name, known) if len(known) > 40 else []
        hint = f"; try {', '.join(near or known)}" if known else "; these frames record none"
        self._refuse(f"{name} is not {what}{hint}")

    def _condition(self, node: ast.expr, of_objects: bool) -> _Value:
        match node:
            case ast.BoolOp(op, values):
                join = np.logical_and if isinstance(op, ast.And) else np.logical_or
                parts = [self._condition(value, of_objects) for value in values]
                return lambda scope: reduce(join, (part(scope) for part in parts))
            case ast.UnaryOp(ast.Not(), operand):
                inner = self._condition(operand, of_objects)
                return lambda scope: np.logical_not(inner(scope))
            case ast.Compare(left, ops, others):
                links = [
                    self._comparison(op, *sides, of_objects)
                    for op, sides in zip(ops, pairwise([left, *others]), strict=True)
                ]
                return lambda scope: reduce(np.logical_and, (link(scope) for link in links))
            case ast.Call(ast.Name("has"), arguments, []) if arguments and not of_objects:
                count = self._count(arguments)
                return lambda scope: count(scope) > 0
            case ast.Name("all"):
                return lambda _: True
        return self._refuse(f"`{ast.unparse(node)}` is no condition; write it like `{_EXAMPLE}`")

    def _comparison(
        self, op: ast.cmpop, left: ast.expr, right: ast.expr, of_objects: bool
    ) -> _Value:
        listed = isinstance(op, ast.In | ast.NotIn)
        others = right.elts if isinstance(right, ast.Tuple | ast.List) and listed else [right]
        if type(op) not in _COMPARISONS or not others:
            self._refuse("compare with ==, !=, <, <=, >, >=, `in (a, b)` or `not in (a, b)`")
        value, names = self._value(left, of_objects)
        if names and not (listed or isinstance(op, ast.Eq | ast.NotEq)):
            self._refuse(f"{_word(left)} is a name, so compare it with ==, != or in")
        operands = [
            self._outcome(other, left, names) if names else self._number(other, of_objects)
            for other in others
        ]

        def compare(scope: _Scope) -> Any:
            due = [operand(scope) for operand in operands]
            return _COMPARISONS[type(op)](value(scope), due if listed else due[0])

        return compare

    def _outcome(self, node: ast.expr, fact: ast.expr, names: Collection[str]) -> _Value:
        if (word := _word(node)) not in names:
            self._unknown(word, f"a value of {_word(fact)}", names)
        return lambda _: word

    def _number(self, node: ast.expr, of_objects: bool) -> _Value:
        value, names = self._value(node, of_objects)
        if names:
            self._refuse(f"{_word(node)} is a name, so write it first: {_word(node)} == ...")
        return value

    def _value(self, node: ast.expr, of_objects: bool) -> tuple[_Value, list[str]]:
        """With the names that it can take, if it is no number."""
        match node:
            case ast.Constant(int() | float() as number) if abs(number) < 2**31:
                return lambda _: number, []
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as size)) if size < 2**31:
                return lambda _: -size, []
            case ast.Call(ast.Name("count"), arguments, []) if arguments and not of_objects:
                return self._count(arguments), []
        name, facts = _word(node), self._facts(_word(node), of_objects)
        names = list(dict.fromkeys(outcome for fact in facts for outcome in fact.names))

        def read(scope: _Scope) -> Any:
            record = scope.frame.record or {}
            if scope.objects is not None:
                return scope.facts.of_each(name, scope.objects, record)
            fact = scope.facts.of_frames[name]
            return fact.read(record[fact.table])[0]

        return read, names

    def _facts(self, name: str, of_objects: bool) -> list[Fact]:
        """In each of the runs."""
        tables = [run.of_objects if of_objects else run.of_frames for run in self._runs]
        for known in tables:
            if name not in known:
                self._unknown(name, f"known of {'an object' if of_objects else 'a frame'}", known)
        assert self.tables is not None
        self.tables |= {known[name].table for known in tables}
        self.tables |= {"instances"} if "things" in self.tables else set()
        return [known[name] for known in tables]

    def _count(self, arguments: list[ast.expr]) -> _Value:
        name, tests = _word(arguments[0]), [self._condition(each, True) for each in arguments[1:]]
        if not all(run.object_columns for run in self._runs):
            self._refuse("these frames have no objects")
        classes = dict.fromkeys(name for run in self._runs for name in run.classes.countable)
        if name not in (*classes, "any"):
            self._unknown(name, "a class of objects", [*classes, "any"])

        def count(scope: _Scope) -> int:
            objects = scope.facts.shown(scope.frame, name if name in classes else None)
            passed = (test(scope._replace(objects=objects)) for test in tests)
            return int(reduce(np.logical_and, passed, np.ones(len(objects), bool)).sum())

        return count


def _word(node: ast.expr) -> str:
    """A name may be in quotes, and must be if it has a dash."""
    return str(node.value) if isinstance(node, ast.Constant) else ast.unparse(node)
