"""`framegate show` and `framegate preview`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from framegate.factory.cli import terminal
from framegate.gate.errors import InputError

_PLAYED = (".webp", ".gif", ".apng")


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


def _switch(name: str, about: str) -> Any:
    return typer.Option(f"--{name}", help=about, rich_help_panel="What to draw")


def preview(
    config: terminal.ConfigArgument,
    out: Annotated[
        Path,
        typer.Option(metavar="FILE", help="A .png is a sheet. A .webp, .gif or .apng plays clips."),
    ],
    frames: Annotated[
        int | None, typer.Option(help="How many scenes to draw, or to play one after another.")
    ] = None,
    full_size: Annotated[
        bool, typer.Option("--full-size", help="Pixel for pixel; one scene by default.")
    ] = False,
    seed: terminal.SeedOption = None,
    settings: terminal.SetOption = None,
    labels: Annotated[bool, _switch("labels", "Masks, boxes and keypoints.")] = False,
    flow: Annotated[
        bool,
        _switch("flow", "Flow to the next step: red right, yellow down, blue left, violet up."),
    ] = False,
    lidar: Annotated[bool, _switch("lidar", "Lidar points: red at 4 m, blue at 80 m.")] = False,
    tracks: Annotated[bool, _switch("tracks", "Boxes with track ids, a colour to each.")] = False,
    lanes: Annotated[bool, _switch("lanes", "Lane lines, thin where they are hidden.")] = False,
    rig: Annotated[bool, _switch("rig", "The other cameras, and each lidar from above.")] = False,
    renderer: terminal.RendererOption = None,
) -> None:
    """Draw a config's first scenes on a sheet, or play its clips. Nothing is gated or released."""
    from framegate.factory.config.loading import load_config
    from framegate.factory.reports.preview import MAX_PREVIEW_FRAMES, Preview
    from framegate.factory.reports.saving import save

    terminal.check_picture_path(out, (".png", *_PLAYED))
    if frames is not None and not 1 <= frames <= MAX_PREVIEW_FRAMES:
        raise InputError(f"--frames must be from 1 to {MAX_PREVIEW_FRAMES}, not {frames}")
    loaded, suffix = load_config(config, settings or (), seed=seed), out.suffix.lower()
    if suffix in _PLAYED and not loaded.clip:
        raise InputError(f"--out {out}: would play a clip, and {config} has none; name a .png")
    switches = {"labels": labels, "flow": flow, "lidar": lidar, "tracks": tracks, "lanes": lanes}
    shown = {name for name, is_on in (switches | {"rig": rig}).items() if is_on}
    with terminal.progress("Drawing", None) as advance:
        drawn = Preview(loaded, shown, renderer, full_size=full_size)
        is_played = suffix in _PLAYED
        content = drawn.play(frames, suffix, advance) if is_played else drawn.sheet(frames, advance)
    save(out, content)
    hint = ", each clip's first step. To play one, name a .webp, .gif or .apng"
    print(
        *drawn.populations.lines(),
        f"Wrote {out}{hint * bool(loaded.clip and not is_played)}",
        sep="\n",
    )
