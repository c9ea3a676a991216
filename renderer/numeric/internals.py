"""All that framegate takes from the private parts of numba and llvmlite.

They change without notice, so pyproject.toml caps both at the versions that were tested.
"""

import logging
import pickle
import sys
from time import monotonic
from types import SimpleNamespace
from typing import Any

import llvmlite
import numba
import xxhash
from llvmlite import ir
from numba.core import caching, codegen, compiler, serialize
from numba.core.runtime import rtsys

from framegate.renderer.numeric.cache import cached, keep

# With no runtime, compiled code cannot allocate, and counts no references.
KERNEL_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}

_PROGRESS_EVERY_S = 10


class _Progress:
    """Says that kernels are being compiled, and then now and again how many."""

    def __init__(self) -> None:
        self._begun, self._due = 0, 0.0

    def note(self) -> None:
        if monotonic() >= self._due:
            why = "each is compiled once, on its first use"
            news = f"{self._begun} done" if self._begun else why
            logging.getLogger("framegate").info(f"Compiling kernels; {news}.")
            self._due = monotonic() + _PROGRESS_EVERY_S
        self._begun += 1


_progress = _Progress()


class _Cache(caching.NullCache):  # type: ignore[misc]
    """One checked file for each kernel, signature and kind of CPU.

    numba's own has an index that processes rewrite in turn, and it loads damaged code unchecked.
    """

    def __init__(self, kernel: str, writes: bool) -> None:
        self._kernel, self._writes = kernel, writes

    def _name(self, signature: object, generator: Any) -> str:
        system, cpu, features = generator.magic_tuple()
        versions = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__
        build = _hash((system, features, versions, numba.config.BOUNDSCHECK))
        return f"kernels/{cpu}-{build}/{self._kernel}-{_hash(signature)}"

    def load_overload(self, signature: object, context: Any) -> object:
        # numba's own would first import all of its compiler. Loading needs only the runtime.
        rtsys.initialize(context)
        if (content := cached(self._name(signature, context.codegen()))) is None:
            _progress.note()
            return None
        return compiler.CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: object, compiled: Any) -> None:
        # Dynamic globals are addresses, which hold in this process alone.
        if self._writes and not compiled.library.has_dynamic_globals:
            keep(self._name(signature, compiled.codegen), serialize.dumps(compiled._reduce()))


def cache_as(kernel: Any, name: str, *, writes: bool = True) -> None:
    """Have a compiled function keep its machine code under this name."""
    kernel._cache = _Cache(name, writes)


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


STEP_OPTIONS = KERNEL_OPTIONS | {"pipeline_class": _StepCompiler}


class _PlainStore(ir.StoreInstr):  # type: ignore[misc]
    """Volatile, or LLVM turns `a = max(a, b)` into a masked store, which is slow on AMD."""

    align = 4

    def descr(self, text: list[str]) -> None:
        super().descr(text)
        text[-1] = text[-1].replace("store", "store volatile", 1)


def plain_store(builder: Any, value: Any, pointer: Any) -> None:
    builder._insert(_PlainStore(builder.block, value, pointer))


def python_of(compiled: Any) -> Any:
    """The Python function behind a kernel or an intrinsic. Anything else is returned as it is."""
    return getattr(compiled, "py_func", None) or getattr(compiled, "_defn", compiled)
