"""Compiles kernels, and caches each under a hash of every source file that it could inline.

numba's own cache looks at the kernel's file alone, so it keeps running a callee's old code.
There is no `fastmath` here and must be none: it changes bits from one CPU to the next.
"""

import functools
import logging
import pickle
import re
import sys
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import llvmlite
import numba
import numpy as np
import xxhash
from numba.core import caching, codegen, compiler, serialize
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from framegate.renderer.numeric.cache import cached, keep

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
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


@functools.cache
def _announce() -> None:
    logging.getLogger("framegate").info(
        "Compiling kernels; each is compiled once, on its first use."
    )


class _Cache(caching.NullCache):  # type: ignore[misc]
    """One checked file for each kernel, signature and kind of CPU.

    numba's own has an index that processes rewrite in turn, and it loads damaged code unchecked.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._kernel = f"{source_digest(function.__module__)}/{function.__qualname__}"

    def _name(self, signature: object, generator: Any) -> str:
        system, cpu, features = generator.magic_tuple()
        versions = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__
        build = _hash((system, features, versions, numba.config.BOUNDSCHECK))
        return f"kernels/{cpu}-{build}/{self._kernel}-{_hash(signature)}"

    def load_overload(self, signature: object, context: Any) -> object:
        # numba's own would first import all of its compiler. Loading needs only the runtime.
        rtsys.initialize(context)
        if (content := cached(self._name(signature, context.codegen()))) is None:
            _announce()
            return None
        return compiler.CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: object, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # addresses, which hold in this process alone
            keep(self._name(signature, compiled.codegen), serialize.dumps(compiled._reduce()))


def _hash(value: object) -> str:
    return xxhash.xxh3_64_hexdigest(repr(value).encode())


class _Unfinished(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A step's code. Only a kernel's copy ever runs, so it needs no machine code of its own."""

    codegen = SimpleNamespace(set_env=lambda *_: None)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Unoptimised(_Unfinished):
    """An inlined step's code, which is optimised in its caller."""

    def _optimize_final_module(self) -> None:
        pass


class _StepCompiler(compiler.Compiler):  # type: ignore[misc]
    """numba's, but for work on code that never runs, which would lengthen a first start."""

    def __init__(self, typing: Any, target: Any, *rest: Any) -> None:
        super().__init__(typing, target, *rest)
        kind = _Unoptimised if self.state.flags.forceinline else _Unfinished
        self.state.library = kind(target.codegen(), "step")


STEP_OPTIONS = _OPTIONS | {"pipeline_class": _StepCompiler}


def kernel(function: Function) -> Function:
    """A compiled function that Python calls.

    It indexes unchecked, and x / 0 is inf or NaN. It cannot allocate, so it counts no references.
    """
    compiled = numba.njit(**_OPTIONS)(function)
    if not numba.config.DISABLE_JIT:
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """A part of a kernel. Python can run it too, unless it works in lanes."""
    return cast(Function, register_jitable(**STEP_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A `step` that is small or hot enough to be copied into its callers."""
    return cast(Function, register_jitable(**STEP_OPTIONS, forceinline=True)(function))
