"""`framegate study`: three checks that keep an analysis from fooling its owner."""

import json
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from framegate.gate.errors import RefusedError

if TYPE_CHECKING:
    from framegate.factory.formats.tables import Table

TablePath = Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV or Parquet file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Inputs = Annotated[list[str], typer.Option(metavar="COLUMN...", help="What the model may use.")]
# An option takes one value, so the rest of `--inputs a b c` arrives as arguments.
MoreInputs = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="COLUMN")]


class Knots(StrEnum):
    percentile = "percentile"
    fixed = "fixed"


def _column(about: str) -> Any:
    return typer.Option(metavar="COLUMN", help=about)


def register(app: typer.Typer) -> None:
    study = typer.Typer(no_args_is_help=True, help="Check an analysis for ways to fool itself.")
    for command in (referee, persistence, dry_run):
        study.command()(command)
    app.add_typer(study, name="study")


def referee(
    path: TablePath,
    first: Annotated[str, _column("One instrument's readings.")],
    second: Annotated[str, _column("The other's.")],
    referee: Annotated[str, _column("What both are compared with.")],
    leftover: Annotated[str, _column("What might point at one of them.")],
    group: Annotated[str | None, _column("Rows that are related.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say which of two instruments a leftover points at: first, second, both or neither."""
    from framegate.factory.formats.tables import read_table
    from framegate.gate.studies.referee import referee as run

    table = read_table(path, [first, second, referee, leftover], group)
    column = table.numbers
    study = run(column[first], column[second], column[referee], column[leftover], table.groups)
    lines = []
    for name, found in asdict(study).items():
        lines.append(f"{name}: {found['reading']}")
        for side in ("first", "second"):
            lines.append(
                f"  {side:<7}{found[side]:+.3f} {_span(found[f'{side}_interval'])}, "
                f"judged against {found[f'{side}_expected']:+.3f}"
            )
    _print(asdict(study), lines, table, as_json)


def persistence(
    path: TablePath,
    first: Annotated[str, _column("One pass over the scenes.")],
    second: Annotated[str, _column("Another pass over the same scenes.")],
    inputs: Inputs,
    more_inputs: MoreInputs = None,
    as_json: AsJson = False,
) -> None:
    """Say whether scenes stay hard from pass to pass, or the model of difficulty is wrong."""
    import numpy as np

    from framegate.factory.formats.tables import read_table
    from framegate.gate.studies.persistence import persistence as run

    inputs = [*inputs, *(more_inputs or [])]
    table = read_table(path, [first, second, *inputs])
    column = table.numbers
    study = run(column[first], column[second], np.column_stack([column[name] for name in inputs]))
    rows = {
        "linear": (study.linear.correlation, study.linear.interval, study.linear.covariance),
        "flexible": (
            study.flexible.correlation,
            study.flexible.interval,
            study.flexible.covariance,
        ),
        "misfit alone": (
            study.misfit_alone,
            study.misfit_alone_range,
            study.misfit_alone_covariance,
        ),
    }
    lines = [
        f"{name:<13} correlation {correlation:+.3f} {_span(span)}, covariance {covariance:+.3g}"
        for name, (correlation, span, covariance) in rows.items()
    ]
    _print(asdict(study), [*lines, f"reading: {study.reading}"], table, as_json)


def dry_run(
    path: TablePath,
    inputs: Inputs,
    group: Annotated[str, _column("Groups, each left out in turn.")],
    more_inputs: MoreInputs = None,
    outcome: Annotated[str | None, _column("Your own noise; by default it is drawn.")] = None,
    knots: Annotated[Knots, typer.Option(help="Fixed knots span [0, 1].")] = Knots.percentile,
    as_json: AsJson = False,
) -> None:
    """Run a spline regression with noise for outcomes. Exits 1 on a fault."""
    import numpy as np

    from framegate.factory.formats.tables import read_table
    from framegate.gate.studies.dry_run import dry_run as run

    inputs = [*inputs, *(more_inputs or [])]
    table = read_table(path, [*inputs, *([] if outcome is None else [outcome])], group)
    study = run(
        np.column_stack([table.numbers[name] for name in inputs]),
        np.asarray(table.groups),
        None if outcome is None else table.numbers[outcome],
        knots.value,
    )
    lines = [
        f"R2 {study.r2:+.4f} {_span(study.interval)}, interval width {study.interval_width:.3f}",
        f"largest prediction {study.largest_prediction:.3g}",
    ]
    _print(asdict(study), lines, table, as_json)
    if study.faults:
        raise RefusedError("\n  ".join(["the dry run failed:", *study.faults]))


def _span(interval: tuple[float, float]) -> str:
    return "({:+.3f} to {:+.3f})".format(*interval)


def _print(study: dict[str, Any], lines: list[str], table: "Table", as_json: bool) -> None:
    if as_json:
        print(
            json.dumps(study | {"rows": table.rows, "dropped_rows": table.dropped_rows}, indent=2)
        )
    else:
        print(
            *lines,
            f"{table.rows:,} rows; {table.dropped_rows:,} dropped for an empty cell",
            sep="\n",
        )
