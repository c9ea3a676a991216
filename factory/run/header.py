"""A new run's header, and how an installation differs from the one that wrote one."""

import functools
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import xxhash

from framegate.factory.config.identity import identity_of
from framegate.factory.config.loading import Config
from framegate.factory.config.paths import file_holders
from framegate.factory.reports.findings import statements_of
from framegate.factory.run.generator import GENERATOR
from framegate.factory.run.source import FrameSource
from framegate.factory.store.meanings import Draws
from framegate.factory.store.release import Header
from framegate.factory.store.spec import FrameSpec
from framegate.gate.protocol.frozen import Protocol
from framegate.gate.verdict import Checksum
from framegate.renderer.record import sheets
from framegate.renderer.spec.program import Program

_PACKAGES = ("framegate", "numpy", "numba", "llvmlite", "pyarrow", "isal")


def stored_config(config: Config) -> dict[str, Any]:
    """The resolved config as plain data. Files keep their names, but not their owner's folders."""
    plain = config.model_dump(mode="json")
    for holder, key in [
        (plain, "protocol"),
        *((held, "file") for held in file_holders(plain)),
    ]:
        holder[key] = holder[key] and Path(holder[key]).name
    return plain


@functools.cache
def code_digest() -> str:
    """A hash of the source that makes, stores and judges frames."""
    digest = xxhash.xxh3_64()
    for package in ("renderer", "gate", "factory"):
        for path in sorted((Path(__file__).parents[2] / package).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


def header_of(
    config: Config,
    renderer: str,
    source: FrameSource,
    library: dict[str, Checksum],
    protocol: Protocol,
) -> Header:
    return Header(
        generator=GENERATOR,
        identity=identity_of(config, renderer, GENERATOR),
        renderer=renderer,
        golden_digest=source.golden_digest,
        code_digest=code_digest(),
        versions=versions(),
        protocol=protocol.stored(),
        seed=config.seed,
        siblings=config.siblings,
        steps=config.steps,
        splits=config.splits,
        form=source.spec,
        classes=config.class_table,
        draws=draws_of(config, source.spec),
        clauses=statements_of(source.provides, config),
        config=stored_config(config),
        library=library,
    )


def draws_of(program: Program, spec: FrameSpec) -> dict[str, Draws]:
    return {
        name: Draws(
            seed=draw_table.seed,
            groups={
                path: {column: distribution.model_dump() for column, distribution in knobs.items()}
                for path, knobs in draw_table.laws.items()
            },
            names={column: list(names) for column, names in draw_table.names.items()},
        )
        for name, draw_table in sheets(program).items()
        if spec.record_dtypes.get(name) == draw_table.dtype
    }


def drift(header: Header, source: FrameSource) -> str | None:
    """Why this installation does not make a run's golden frame, if it does not."""
    if not header.form.is_within(source.own_spec):
        return f"its frames have other fields or columns{changes(header)}"
    if source.golden_digest != header.golden_digest:
        part = "labels" if source.golden_digest[:16] == header.golden_digest[:16] else "image"
        return f"its golden frame differs in the {part}{changes(header)}"
    return None


def changes(header: Header) -> str:
    """What is not as it was when a run began, as a remark in brackets."""
    found = [
        f"{name} was {header.versions.get(name)}, is {now}"
        for name, now in versions().items()
        if header.versions.get(name) != now
    ]
    if header.code_digest != code_digest():
        found.append("framegate's code has changed")
    return f" ({'; '.join(found)})" if found else ""
