"""Options that the bench's commands share."""

from typing import Annotated

import typer

ConfigOption = Annotated[
    str, typer.Option(metavar="NAME", help="A YAML file, or the name of a bundled config.")
]
WorkersOption = Annotated[
    int | None, typer.Option(min=1, max=1024, help="Processes; one a core by default.")
]
TargetOption = Annotated[
    str,
    typer.Option(
        metavar="NAME|DIR|COCO_JSON", help="The config, release or photographs to grade on."
    ),
]
