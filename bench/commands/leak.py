"""`framegate bench leak`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from framegate.bench.options import ConfigOption
from framegate.factory.cli import terminal


def register(app: typer.Typer) -> None:
    app.command()(leak)


def leak(
    config: ConfigOption = "lab",
    scenes: Annotated[int, typer.Option(min=200, max=5000, help="In each seed's run.")] = 600,
    siblings: Annotated[int, typer.Option(min=1, max=16, help="Frames of each scene.")] = 4,
    seeds: Annotated[int, typer.Option(min=1, max=100, help="How many runs.")] = 3,
    seed: terminal.SeedOption = None,
    renderer: terminal.RendererOption = None,
    out: Annotated[Path | None, typer.Option(metavar="HTML", help="Write a page of plots.")] = None,
    json: terminal.JsonOption = False,
) -> None:
    """Measure how much a random split of sibling frames flatters a model."""
    from framegate.bench.learning import leak_report
    from framegate.bench.learning.leak import measure_leak
    from framegate.factory.config.loading import load_config
    from framegate.factory.reports.pages.page import check_page_path, save_page

    if out:
        check_page_path(out)
    loaded = load_config(config, {"siblings": siblings}, frames=scenes * siblings, seed=seed)
    with terminal.progress("Rendering", seeds * loaded.frames) as advance:
        found = measure_leak(loaded, seeds, renderer, advance)
    if json:
        terminal.print_json(asdict(found))
    else:
        print(leak_report.as_text(found))
    if out:
        save_page(out, leak_report.as_page(Path(config).name, found))
