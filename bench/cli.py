"""Adds `framegate bench` to the command line, through an entry point."""

import typer

from framegate.bench import commands
from framegate.factory.cli.app import register_all


def register(app: typer.Typer) -> None:
    bench = typer.Typer(no_args_is_help=True, help="Grade the gate and time the factory.")
    register_all(commands, bench)
    app.add_typer(bench, name="bench")
