"""`framegate show` and `framegate preview`."""

from typing import Annotated

import typer

from framegate.factory.cli import terminal


def register(app: typer.Typer) -> None:
    app.command()(show)
    app.command()(preview)


def show(
    folder: terminal.FolderArgument,
    frame: Annotated[int, typer.Argument(help="Its number in the run.")],
    out: terminal.PictureOption,
    renderer: terminal.RendererOption = None,
    json: terminal.JsonOption = False,
) -> None:
    """Draw one frame, released or refused, with its labels and its difference from a replay."""
    from framegate.factory.reports import drawing, pictures
    from framegate.factory.reports.saving import save

    terminal.check_picture_path(out)
    with terminal.progress("Replaying", 1):
        page, facts = pictures.show(folder, frame, renderer)
    save(out, drawing.png_bytes(page))
    if json:
        terminal.print_json(facts)
    else:
        print("\n".join([*facts["summary"], f"Wrote {out}"]))


def preview(
    config: terminal.ConfigArgument,
    out: terminal.PictureOption,
    frames: Annotated[int | None, typer.Option(help="How many scenes to draw.")] = None,
    seed: terminal.SeedOption = None,
    settings: terminal.SetOption = None,
    labels: Annotated[bool, typer.Option("--labels", help="Draw the labels over them.")] = False,
    renderer: terminal.RendererOption = None,
) -> None:
    """Draw a contact sheet of a config's first scenes. Nothing is gated or released."""
    from framegate.factory.config.loading import load_config
    from framegate.factory.reports import drawing, pictures
    from framegate.factory.reports.saving import save

    terminal.check_picture_path(out)
    loaded = load_config(config, settings or (), seed=seed)
    page, populations = pictures.preview(loaded, frames, labels=labels, renderer=renderer)
    save(out, drawing.png_bytes(page))
    print(*populations.lines(), f"Wrote {out}", sep="\n")
