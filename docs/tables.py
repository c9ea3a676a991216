"""Rewrites the reference tables of config.md and clauses.md from the source. Run by `make docs`."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from framegate.factory.config.loading import Config, GateSection
from framegate.gate.clause import Clause, FrameClause
from framegate.gate.clauses import FOR_ALL_FRAMES, WITH_A_RECORD, WITHOUT_A_RECORD
from framegate.renderer.spec import program

DOCS = Path(__file__).parent


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = [header, ("---",) * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _allowed(field: FieldInfo) -> str:
    if get_origin(field.annotation) is Literal:
        return " or ".join(map(str, get_args(field.annotation)))
    limits = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
    if "names" in limits:
        names = limits["names"]
        return "drawn: " + ", ".join(map(str, names if isinstance(names, list) else ["a name"]))
    if limits:
        return f"drawn: {limits['low']:g} to {limits['high']:g}"
    ends = [getattr(rule, end, None) for end in ("ge", "gt", "le") for rule in field.metadata]
    numbers = [f"{end:,}".removesuffix(".0") for end in ends if end is not None]
    return " to ".join(numbers) if len(numbers) == 2 else ""


def _default(field: FieldInfo) -> str:
    text = "" if isinstance(field.default, BaseModel) else json.dumps(field.default, default=str)
    shown = not field.is_required() and text not in ("", "null") and len(text) < 50
    return f"`{text.replace(chr(34), '')}`" if shown else ""


def _keys(section: type[BaseModel]) -> str:
    fields = section.model_fields.items()
    rows = [(f"`{k}`", _default(f), _allowed(f), f.description) for k, f in fields if f.description]
    return _table(("Key", "Default", "Values", "Meaning"), rows)


def _clauses(clauses: Iterable[Clause]) -> str:
    def row(clause: Clause) -> tuple[str, ...]:
        value, unit, origin, statistical = clause.tolerance
        scope = "frame" if isinstance(clause, FrameClause) else "batch, run"
        limit = "one share" if statistical else f"{value:g} {unit}"
        return f"`{clause.name}`", scope, clause.statement, limit, origin

    return _table(("Clause", "Scope", "Law", "Tolerance", "Its origin"), map(row, clauses))


TABLES = {
    "run": _keys(Config),
    "gate": _keys(GateSection),
    "camera": _keys(program.CameraSection),
    "scene": _keys(program.SceneSection),
    "population": _keys(program.Population),
    "models": ", ".join(f"`{name}`" for name in program.MODELS) + "\n",
    "asset": _keys(program.Asset),
    "look": _keys(program.LookSection),
    "light": _keys(program.Light),
    "paints": _table(
        ("Paint", "What it covers"),
        [(f"`{name}`", str(f.description)) for name, f in program.Paints.model_fields.items()],
    ),
    "paint": _keys(program.Paint),
    "sensor": _keys(program.SensorSection),
    "labels": _keys(program.LabelsSection),
    "all frames": _clauses(FOR_ALL_FRAMES),
    "with a record": _clauses(WITH_A_RECORD),
    "without a record": _clauses(WITHOUT_A_RECORD),
}


def filled(page: str) -> str:
    marked = re.compile(r"(<!-- table: (.*) -->\n)(?s:.*?)(<!-- end -->)")
    return marked.sub(lambda found: f"{found[1]}\n{TABLES[found[2]]}\n{found[3]}", page)


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        path.write_text(filled(path.read_text(encoding="utf-8")), encoding="utf-8")
