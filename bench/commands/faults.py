"""`framegate bench faults`."""

from pathlib import Path
from typing import Annotated

import typer

from framegate.bench.options import ConfigOption, WorkersOption
from framegate.factory import terminal
from framegate.gate.errors import RefusedError


def register(app: typer.Typer) -> None:
    app.command()(faults)


def faults(
    config: ConfigOption = "lab",
    suite: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="study (the default), field, labels, subtle, export or all."
        ),
    ] = None,
    fault: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Just this fault; repeat for more.")
    ] = None,
    frames: Annotated[
        int | None,
        typer.Option(min=1, max=100_000, help="In each run; 1,000 small frames or 200 large ones."),
    ] = None,
    seed: terminal.SeedOption = None,
    workers: WorkersOption = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="HTML", help="Write a page with each fault beside its clean frame."),
    ] = None,
    json: terminal.JsonOption = False,
) -> None:
    """Inject known faults into real runs, and see which of them the gate catches."""
    from framegate.bench.faults import report
    from framegate.bench.faults.grading import bench_config, grade_faults
    from framegate.bench.faults.suites import select_with_exports
    from framegate.factory.pages.page import check_page_path, save_page

    if out:
        check_page_path(out)
    chosen, exports = select_with_exports(suite or (), fault or ())
    loaded = bench_config(config, chosen, frames, seed)
    with terminal.progress("Injecting", 1 + len(chosen) + len(exports), "runs") as advance:
        control, grades = grade_faults(loaded, chosen, workers, advance, exports)
    if json:
        rows = {"control": control.as_json(), "faults": [grade.as_json() for grade in grades]}
        terminal.print_json({"config": config, "seed": loaded.seed} | rows)
    else:
        print(report.as_text(control, grades))
    if out:
        save_page(out, report.as_page(Path(config).name, control, grades))
    if control.caught or any(grade.missed for grade in grades):
        raise typer.Exit(RefusedError.status)
