"""`framegate report`."""

from typing import Annotated

import typer

from framegate.factory.cli import terminal


def register(app: typer.Typer) -> None:
    app.command()(report)


def report(
    folder: terminal.FolderArgument,
    out: Annotated[
        str, typer.Option(metavar="HTML", help="The page to write: a file or an S3 URL.")
    ] = "report.html",
    json: terminal.JsonOption = False,
) -> None:
    """Write one page on a run, passed or not: its verdicts, frames, objects and draws."""
    from framegate.factory.reports.pages.page import check_page_path, save_page
    from framegate.factory.reports.report.page import facts_of, page_of
    from framegate.factory.reports.report.summary import summary_of
    from framegate.factory.store.locations import locate
    from framegate.factory.store.release import check_outside_releases

    page = locate(out)
    check_page_path(page)
    check_outside_releases(page)
    with terminal.progress("Reading", None) as advance:
        summary = summary_of(folder, advance)
    save_page(page, page_of(summary))
    if json:
        terminal.print_json(facts_of(summary))
    else:
        print(f"{folder}: {summary.state}. The report is {out}")
