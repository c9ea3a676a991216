"""Finds the renderer that the command line or the caller names. No file ever names one."""

import importlib
import pickle
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

from framegate.factory.config.loading import Config
from framegate.gate.errors import FramegateError, InputError
from framegate.renderer.data.outputs import FIELDS
from framegate.renderer.frame import Renderer
from framegate.renderer.spec.program import Program

BUILT_IN = "framegate.renderer:StreetRenderer"
_AS_DEFINED = "framegate.renderer.pipeline:StreetRenderer"  # the same class, where it is defined

RendererSource = str | Callable[[Program], Renderer] | None


def raised(error: BaseException) -> str:
    """An exception from someone else's code in one line, with where it came from."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    where = "" if place.filename.startswith("<") else f" ({place.filename}:{place.lineno})"
    return f"{type(error).__name__}: {error}{where}"


def _name_of(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


class Plugin:
    """A renderer's class, given itself or as "module:Class". It can be sent to a worker."""

    def __init__(self, source: RendererSource) -> None:
        self._source = source or BUILT_IN
        self._folder = str(Path.cwd())
        kind = self._find()
        name = _name_of(kind) if isinstance(kind, type) else None
        if name == _AS_DEFINED:
            self.name = BUILT_IN
        else:
            self.name = source if isinstance(source, str) else name or type(kind).__name__

    def _find(self) -> Callable[[Program], Renderer]:
        if not isinstance(self._source, str):
            return self._source
        module, _, attribute = self._source.partition(":")
        if not attribute or not all(part.isidentifier() for part in module.split(".")):
            raise InputError(f"--renderer {self._source}: write it as module:Class")
        if self._source != BUILT_IN and self._folder not in sys.path:
            sys.path.insert(0, self._folder)
        try:
            found = importlib.import_module(module)
        except (Exception, SystemExit) as error:
            problem = f"{module} cannot be imported from {self._folder}: {raised(error)}"
            raise InputError(f"--renderer {self._source}: {problem}") from error
        kind = found
        for part in attribute.split("."):
            kind = getattr(kind, part, None)  # type: ignore[assignment]
        if not callable(kind):
            raise InputError(f"--renderer {self._source}: {module} has no class {attribute}")
        return kind

    @property
    def is_built_in(self) -> bool:
        """Whether it is the built-in renderer, or derived from it."""
        return any(_name_of(kind) == _AS_DEFINED for kind in getattr(self._find(), "__mro__", ()))

    @property
    def travels(self) -> bool:
        """Whether another process can import it."""
        try:
            return b"__main__" not in pickle.dumps(self._source)
        except (pickle.PicklingError, AttributeError, TypeError):
            return False

    def configure(self, config: Config) -> Config:
        """Check `renderer:` against the class's `Settings` model, and fill in its defaults."""
        model = getattr(self._find(), "Settings", None)
        if model is None:
            if config.renderer and self.name == BUILT_IN:
                problem = (
                    "holds a plug-in's settings; name the plug-in with --renderer module:Class"
                )
                raise config.places.error(("renderer",), problem)
            return config
        if "extra" not in model.model_config:  # pydantic's default is to ignore a mistyped key
            model = type(model.__name__, (model,), {"model_config": {"extra": "forbid"}})
        settings = config.places.validate(model, config.renderer, ("renderer",))
        return config.model_copy(
            update={"renderer": settings.model_dump(mode="json", by_alias=True)}
        )

    def build(self, program: Program) -> tuple[Renderer, frozenset[str]]:
        """The renderer, and the `Frame` fields that it promises."""
        kind = self._find()
        try:
            renderer = kind(program.model_copy(deep=True))  # it cannot change the declaration
            promised = getattr(renderer, "provides", None) or program.provides
            provides = frozenset(promised() if callable(promised) else promised)
        except FramegateError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(f"{self.name} could not be set up: {raised(error)}") from error
        if not callable(getattr(renderer, "render", None)):
            raise InputError(f"{self.name} has no method render(seeds)")
        if "image" not in provides or not provides <= set(FIELDS):
            raise InputError(
                f"{self.name} provides {', '.join(sorted(map(str, provides)))}, but a renderer "
                f"provides image and any of {', '.join(FIELDS[1:])}"
            )
        return renderer, provides
