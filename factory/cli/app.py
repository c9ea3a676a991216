"""The `framegate` command's subcommands, its own and those that other packages add."""

import importlib
import pkgutil
from importlib.metadata import entry_points, version
from types import ModuleType
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from framegate.factory.cli import commands


def register_all(package: ModuleType, app: typer.Typer) -> None:
    """Add the commands of every module in a package."""
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}").register(app)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"framegate {version('framegate')}")
        raise typer.Exit


def _untype_flags(command: Any, context: Any) -> None:
    """Typer's help would put `<bool>` after each, as if it took a value."""
    for parameter in command.get_params(context):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for subcommand in getattr(command, "commands", {}).values():
        _untype_flags(subcommand, context)


class _Commands(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _untype_flags(self, ctx)
        return super().parse_args(ctx, args)


def build_app() -> typer.Typer:
    app = typer.Typer(
        cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )

    @app.callback()
    def framegate(
        _: Annotated[
            bool, typer.Option("--version", callback=_print_version, help="Print the version.")
        ] = False,
    ) -> None:
        """Turn a YAML file into a labelled street dataset, and gate every batch of it."""

    register_all(commands, app)
    for entry_point in entry_points(group="framegate.commands"):
        entry_point.load()(app)
    return app
