"""The process that runs one copy of the source: a first run of each probe, gated as usual.

Its arguments are a folder for results, that of the sound copy, and a limit in CPU seconds.
"""

import gc
import hashlib
import importlib
import json
import pkgutil
import resource
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.extending import is_jitted

from framegate.renderer.numeric.internals import cache_as, python_of
from framegate.renderer.numeric.jit import cache_name

KERNELS = "kernels.json"
_UNUSED = (
    "framegate.gate.exam",
    "framegate.gate.studies",
    "framegate.gate.protocol.canary",
)  # slow to import
_QUIET_FRAMES = 32
_MOST_BYTES = 8 * 2**30  # of address space; a renderer reserves far more than it touches


def _ingredients(value: Any, seen: set[object]) -> Iterator[bytes]:
    """All the code and constants that the compiler could take into a kernel."""
    value = python_of(value)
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


def kernels() -> dict[str, Any]:
    """All that a run can use, by name."""
    for package in ("framegate.renderer", "framegate.gate", "framegate.factory.store"):
        for module in pkgutil.walk_packages(
            importlib.import_module(package).__path__, f"{package}."
        ):
            if not module.name.startswith(_UNUSED):
                importlib.import_module(module.name)
    modules = [module for name, module in sys.modules.items() if name.startswith("framegate.")]
    values = [value for module in modules for value in vars(module).values()]
    values += [inner for value in values if type(value) is dict for inner in value.values()]
    found: list[Any] = [value for value in values if is_jitted(value)]
    return {f"{kernel.__module__}.{kernel.__name__}": kernel for kernel in found}


def _borrow_kernels(sound_results: Path) -> None:
    """Use the sound copy's cache, unwritten, but for the kernels that the mutation reaches.

    The cache's own key covers whole files and their imports, so it would recompile nearly all.
    """
    sound = json.loads((sound_results / KERNELS).read_bytes())
    for name, kernel in kernels().items():
        same = fingerprint(kernel) == sound[name]["fingerprint"]
        cache_as(kernel, sound[name]["cached as"] if same else "nowhere", writes=False)


def main(results: str, sound_results: str, limit_s: str) -> None:
    folder = Path(results)
    # The sound copy has this limit too, or one that is too low would pass for every mutant's crash.
    resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    if results == sound_results:
        known = {
            name: {"fingerprint": fingerprint(kernel), "cached as": cache_name(kernel)}
            for name, kernel in kernels().items()
        }
        (folder / KERNELS).write_text(json.dumps(known), encoding="utf-8")
    else:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (int(limit_s), int(limit_s) + 1))
        _borrow_kernels(Path(sound_results))

    from framegate.bench.faults.injection import run_with
    from framegate.factory.config.loading import load_config
    from framegate.factory.run.seeding import plan_rows
    from framegate.renderer import StreetRenderer

    for source in probes_in(Path(sound_results)):
        gc.collect()  # the last probe's renderers
        config = load_config(source)
        run_with(None, config, folder / source.stem)
        quiet = StreetRenderer(load_config(source, {"sensor.noise": False}).program)
        seeds = plan_rows(config, 0, min(config.frames, _QUIET_FRAMES)).seeds()
        np.save(
            folder / f"{source.stem}.npy",
            np.array([np.array(quiet.render(each).image) for each in seeds]),
        )


def probes_in(sound_results: Path) -> list[Path]:
    """The configs to run. Each one's run, and its images without noise, are named after it."""
    return sorted(sound_results.glob("*.yaml"))


if __name__ == "__main__":
    main(*sys.argv[1:])
