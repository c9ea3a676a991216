"""Compiles kernels, and caches each under a hash of every source file that it could inline.

numba's own cache looks at the kernel's file alone, so it keeps running a callee's old code.
There is no `fastmath` here and must be none: it changes bits from one CPU to the next.
"""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import xxhash
from numba.extending import register_jitable

from framegate.renderer.numeric.internals import KERNEL_OPTIONS, STEP_OPTIONS, cache_as

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from framegate([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


# A step is compiled again for each literal, and each width of integer, that it is called with.
# Passing `int64(value)` keeps that to once.
int64 = cast(Callable[[Any], int], np.int64)


@functools.cache
def source_digest(module: str) -> str:
    """A hash of a module's source and of all that it takes by `from framegate... import`."""
    source = _ROOT.joinpath(*module.split(".")[1:]).with_suffix(".py").read_text(encoding="utf-8")
    imported = []
    for origin, names in _IMPORT.findall(source):
        if _ROOT.joinpath(*origin.split(".")).is_dir():
            imported += [f"framegate{origin}.{name}" for name in re.findall(r"\w+", names)]
        else:
            imported.append(f"framegate{origin}")
    return xxhash.xxh3_64_hexdigest((source + "".join(map(source_digest, imported))).encode())


def cache_name(function: Callable[..., Any]) -> str:
    return f"{source_digest(function.__module__)}/{function.__qualname__}"


def kernel(function: Function) -> Function:
    """A compiled function that Python calls.

    It indexes unchecked, and x / 0 is inf or NaN. It cannot allocate, so it counts no references.
    """
    compiled = numba.njit(**KERNEL_OPTIONS)(function)
    if not numba.config.DISABLE_JIT:
        cache_as(compiled, cache_name(function))
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """A part of a kernel. Python can run it too, unless it works in lanes."""
    return cast(Function, register_jitable(**STEP_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A `step` that is small or hot enough to be copied into its callers."""
    return cast(Function, register_jitable(**STEP_OPTIONS, forceinline=True)(function))
