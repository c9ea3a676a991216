"""`framegate bench faults`."""

from pathlib import Path
from typing import Annotated

import typer

from framegate.bench.options import TargetOption, WorkersOption
from framegate.bench.tables import table
from framegate.factory.cli import terminal
from framegate.gate.errors import RefusedError


def register(app: typer.Typer) -> None:
    app.command()(faults)


def faults(
    config: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A file or bundled name; lab, or as the faults need."),
    ] = None,
    suite: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="study (default), field, labels, subtle, trust, export, or all of those; "
            "streets, camera, models, scenarios, clips or rigs.",
        ),
    ] = None,
    fault: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Just this fault; repeat for more.")
    ] = None,
    frames: Annotated[
        int | None,
        typer.Option(min=1, max=100_000, help="In each run; 1,000 small frames or 200 large ones."),
    ] = None,
    exam: Annotated[
        bool, typer.Option("--exam", help="Add each fault's canary reading and cost on the exam.")
    ] = False,
    on: TargetOption = "lab-target",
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
    from framegate.factory.reports.pages.page import check_page_path, save_page

    if out:
        check_page_path(out)
    chosen, exports = select_with_exports(suite or (), fault or ())
    config = config or next((each.config for each in chosen if each.config != "lab"), "lab")
    loaded = bench_config(config, chosen, frames, seed)
    costs = None
    if exam:
        from framegate.bench.learning.costs import measure_costs

        with terminal.progress("Training", 1 + len(chosen), "faults") as advance:
            costs = measure_costs(loaded, chosen, on, workers, advance)
    with terminal.progress("Injecting", 1 + len(chosen) + len(exports), "runs") as advance:
        control, grades = grade_faults(loaded, chosen, workers, advance, exports)
    if json:
        rows = [grade.as_json() for grade in (control, *grades)]
        if costs:
            costs.add_to(rows)
        about = {"config": config, "seed": loaded.seed}
        terminal.print_json(about | {"control": rows[0], "faults": rows[1:]})
    else:
        if costs:
            print(costs.legend(), table(*costs.figures()), "", sep="\n\n", end="")
        print(report.as_text(control, grades))
    if out:
        save_page(out, report.as_page(Path(config).name, control, grades, costs))
    if control.caught or any(grade.missed for grade in grades):
        raise typer.Exit(RefusedError.status)
