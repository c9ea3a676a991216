"""`framegate configs`."""

from typing import Annotated

import typer

from framegate.factory.cli import terminal
from framegate.gate.errors import InputError


def register(app: typer.Typer) -> None:
    app.command()(configs)


def configs(
    name: Annotated[str | None, typer.Argument(help="The one to print.")] = None,
    json: terminal.JsonOption = False,
) -> None:
    """List the bundled configs, or print one to edit. As JSON it has every default filled in."""
    from framegate.factory.config.loading import bundled_configs, load_config

    paths = bundled_configs()
    texts = {known: path.read_text(encoding="utf-8") for known, path in paths.items()}
    abouts = {known: text.partition("\n")[0].lstrip("# ") for known, text in texts.items()}
    if name is not None and name not in paths:
        raise InputError(f"there is no bundled config {name!r}; they are {', '.join(paths)}")
    if json and name:
        # Two edited copies would share their scenes if this one's seed were written in both.
        terminal.print_json(load_config(paths[name]).model_dump(mode="json") | {"seed": None})
    elif json:
        terminal.print_json(abouts)
    elif name:
        print(texts[name], end="")
    else:
        width = max(map(len, abouts))
        print("\n".join(f"{known:<{width}}  {about}" for known, about in abouts.items()))
