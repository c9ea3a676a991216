"""`protocol amend`, on a protocol's file or on a run."""

import difflib
import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from framegate.factory.assets.importing import load_assets
from framegate.factory.config.loading import Config
from framegate.factory.config.yamlfile import Places
from framegate.factory.pictures.loading import load_pictures
from framegate.factory.protocol.files import problem_of, read_protocol, write_protocol
from framegate.factory.protocol.labbook import Entry, LabBook
from framegate.factory.protocol.running import release_cleared
from framegate.factory.protocol.trial import dry_run, gate_for, now
from framegate.factory.run.batch import gate_of
from framegate.factory.run.generator import other_generator
from framegate.factory.run.header import drift
from framegate.factory.run.plugins import BUILT_IN, Plugin, RendererSource
from framegate.factory.run.releasing import Releaser
from framegate.factory.run.source import FrameSource
from framegate.factory.store.locations import PathOrUrl
from framegate.factory.store.release import QUARANTINE, SEAL, Release
from framegate.factory.store.writing import writing
from framegate.factory.verifying.replaying import config_of, source_for
from framegate.gate.errors import InputError, RefusedError
from framegate.gate.judge import Gate
from framegate.gate.protocol.frozen import CANARY, Amendment, Protocol

MAX_REASON = 2000
_LEAST_CHANCE = 1e-250  # a clause measures p down to 1e-300, and a look spends part of this


def amend_file(
    path: Path, changes: Mapping[str, float], reason: str, renderer: RendererSource = None
) -> Amendment:
    """Change a frozen protocol for the runs that begin under it from now on."""
    protocol = read_protocol(path)
    plugin = _plugin(renderer, protocol.renderer or BUILT_IN)
    try:
        config = Config.model_validate(protocol.config)
    except ValidationError as error:
        raise InputError(f"{path}: its config cannot be run: {problem_of(error)}") from None
    places = Places({(): f"{path} (its models and pictures must lie beside it)"})
    config = load_pictures(load_assets(config, places, path.parent), places, path.parent)
    source = FrameSource(plugin, config.program)
    gate = replace(gate_for(config, source), tolerances=protocol.tolerances)
    amendment = _tried(protocol, changes, reason, gate, source, config)
    if read_protocol(path) != protocol:
        raise InputError(f"{path}: was amended by someone else meanwhile; try again")
    write_protocol(path, protocol.amended(amendment))
    return amendment


def amend_run(
    folder: PathOrUrl, changes: Mapping[str, float], reason: str, renderer: RendererSource = None
) -> Entry:
    """Change a run's protocol, and judge its batches again on the clauses that this touches.

    A refused batch that passes now is released. If a released one fails, the seal is withdrawn.
    """
    release = Release(folder, check=True)
    if other := other_generator(release.header):
        raise InputError(f"{folder}: cannot be amended here: {other}, and amends it too")
    config = config_of(release)
    source = source_for(release, _plugin(renderer, release.header.renderer))
    if reason_not := drift(release.header, source):
        raise RefusedError(f"{folder}: this installation cannot dry-run its frames: {reason_not}")
    with writing(release.folder) as writer:
        book, seal = LabBook(release), release.seal
        book.check_kept(seal)
        gate = gate_of(release, config, book.protocol.tolerances)
        amendment = _tried(book.protocol, changes, reason, gate, source, config)
        batches = sorted(release.batches() + release.refused(), key=lambda batch: batch.first)
        entry = book.entry_for(amendment, (batch.verdict() for batch in batches))
        if seal and any(found.first < seal.frames and not found.passed for found in entry.rejudged):
            withdrawn = f"withdrawn-{len(book.entries) + 1:04d}-{SEAL}"
            writer.publish(release.folder / SEAL, release.folder / QUARANTINE / withdrawn)
            seal = None
        book.append(entry, writer)
        release_cleared(release, writer, book)
        if seal:
            releaser = Releaser(release, writer, gate, book)
            for span in seal.batches:
                releaser.recall(span.first, last=False)
            releaser.seal(seal.licence, seal)
    return entry


def _plugin(renderer: RendererSource, recorded: str) -> Plugin:
    if renderer is None and recorded != BUILT_IN:
        raise InputError(
            f"the dry run renders frames, and these came from the plug-in {recorded!r}; if you "
            "trust that code, name it with --renderer"
        )
    return Plugin(renderer)


def _tried(
    protocol: Protocol,
    wanted: Mapping[str, float],
    reason: str,
    gate: Gate,
    source: FrameSource,
    config: Config,
) -> Amendment:
    """An amendment that has passed its dry run."""
    if not 0 < len(reason.strip()) <= MAX_REASON:
        raise InputError(f"an amendment needs a reason, in up to {MAX_REASON:,} characters")
    values = protocol.values()
    chances = {CANARY, *(clause.name for clause in gate.clauses if clause.tolerance.statistical)}
    changes, tightened = {}, set()
    for given, new in wanted.items():
        key = _key(given, values)
        name, old = key.removeprefix("tolerances."), values[key]
        if not 0 <= new < math.inf or (name in chances and not _LEAST_CHANCE <= new < 1):
            kind = (
                f"a false-alarm rate from {_LEAST_CHANCE} to 1" if name in chances else "0 or more"
            )
            raise InputError(f"{key} must be {kind}, not {new:g}; it is {old:g} now")
        if new == old:
            raise InputError(f"{key} is {old:g} already")
        changes[key] = old, new
        if (new > old) == (name in chances):
            tightened.add(name)
    if not changes:
        raise InputError("an amendment needs a change, such as --set tolerances.noise=1e-9")
    draft = Amendment(previous=protocol.digest, time=now(), reason=reason.strip(), changes=changes)
    try:
        amended = protocol.amended(draft)
    except ValueError as error:
        raise InputError(problem_of(error)) from None
    detector = amended.exam != protocol.exam
    tried = dry_run(amended, gate, source, config, tightened=tightened, detector=detector)
    return draft.model_copy(update={"dry_run": tried})


def _key(given: str, values: Mapping[str, float]) -> str:
    """A clause's name alone means its tolerance."""
    key = given if "." in given else f"tolerances.{given}"
    if key not in values:
        near = difflib.get_close_matches(key, values, n=1, cutoff=0.85)
        hint = f"did you mean {near[0]}?" if near else "`framegate protocol log` lists what it has"
        raise InputError(f"the protocol has no {key} to amend; {hint}")
    return key
