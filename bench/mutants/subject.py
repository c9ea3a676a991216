"""The process that runs one copy of the source: a first run of a config, gated as any other.

Its arguments are the config, the frames, a folder for results, and for a mutant the sound copy's
root and results and a limit in CPU seconds.
"""

import hashlib
import json
import resource
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.caching import NullCache
from numba.core.dispatcher import Dispatcher

from framegate.renderer.numeric import jit

RUN, QUIET, KERNELS = "run", "quiet.npy", "kernels.json"
_QUIET_FRAMES = 32
_MOST_BYTES = 4 * 2**30


def _ingredients(value: Any, seen: set[object]) -> Iterator[bytes]:
    """All the code and constants that the compiler could take into a kernel."""
    value = getattr(value, "py_func", None) or getattr(value, "_defn", value)  # or an intrinsic
    if isinstance(value, FunctionType):
        if value not in seen and value.__module__.startswith("framegate"):
            seen.add(value)
            yield from _of_code(value.__code__, value.__globals__, seen)
            for cell in value.__closure__ or ():
                yield from _ingredients(cell.cell_contents, seen)
    elif isinstance(value, np.ndarray):
        yield value.tobytes()
    elif isinstance(value, int | float | str | tuple | np.generic | np.dtype):
        yield repr(value).encode()


def _of_code(code: CodeType, scope: dict[str, Any], seen: set[object]) -> Iterator[bytes]:
    yield code.co_code + repr(code.co_names).encode()
    for constant in code.co_consts:
        nested = isinstance(constant, CodeType)
        yield from _of_code(constant, scope, seen) if nested else _ingredients(constant, seen)
    for value in (scope[name] for name in code.co_names if name in scope):
        ours = isinstance(value, ModuleType) and value.__name__.startswith("framegate")
        for part in [vars(value).get(name) for name in code.co_names] if ours else [value]:
            yield from _ingredients(part, seen)


def fingerprint(kernel: object, seen: set[object] | None = None) -> str:
    ingredients = _ingredients(kernel, set() if seen is None else seen)
    return hashlib.sha256(b"|".join(ingredients)).hexdigest()


def renderer_kernels() -> dict[str, Any]:
    import framegate.renderer.pipeline  # noqa: F401

    modules = [m for name, m in sys.modules.items() if name.startswith("framegate.renderer.")]
    kernels: list[Any] = [v for m in modules for v in vars(m).values() if isinstance(v, Dispatcher)]
    return {f"{kernel.__module__}.{kernel.__name__}": kernel for kernel in kernels}


def _borrow_kernels(sound_root: Path, sound_results: Path) -> None:
    """Use the sound copy's cache, unwritten, but for the kernels that the mutation reaches.

    The cache's own key covers whole files and their imports, so it would recompile nearly all.
    """
    jit._ROOT = sound_root
    jit._Cache.save_overload = NullCache.save_overload  # type: ignore[method-assign]
    sound = json.loads((sound_results / KERNELS).read_bytes())
    for name, kernel in renderer_kernels().items():
        if fingerprint(kernel) != sound[name]:
            kernel._cache = NullCache()


def main(source: str, frames: str, results: str, *mutant: str) -> None:
    folder = Path(results)
    if mutant:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (int(mutant[2]), int(mutant[2]) + 1))
        _borrow_kernels(Path(mutant[0]), Path(mutant[1]))
    else:
        prints = {name: fingerprint(kernel) for name, kernel in renderer_kernels().items()}
        (folder / KERNELS).write_text(json.dumps(prints), encoding="utf-8")

    from framegate.bench.faults.injection import run_with
    from framegate.factory.config.loading import load_config
    from framegate.factory.run.seeding import plan_rows
    from framegate.renderer import StreetRenderer

    config = load_config(source, frames=int(frames))
    run_with(None, config, folder / RUN)
    quiet = StreetRenderer(load_config(source, {"sensor.noise": False}).program)
    seeds = plan_rows(config, 0, min(config.frames, _QUIET_FRAMES)).seeds()
    np.save(folder / QUIET, np.array([np.array(quiet.render(each).image) for each in seeds]))


if __name__ == "__main__":
    main(*sys.argv[1:])
