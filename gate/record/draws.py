"""The clauses that tie every recorded draw to its declared distribution."""

import functools
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from framegate.gate.clause import (
    NOTHING,
    Declared,
    Evidence,
    FrameClause,
    PooledClause,
    Reading,
    Tolerance,
)
from framegate.gate.numeric.budget import one_share, surprise
from framegate.gate.record.knobs import Knobs, Located, knobs_of, located_draws, tested_tables
from framegate.gate.record.meshes import meshes_of
from framegate.gate.record.retries import least_likely, tally_retries, tally_size
from framegate.gate.record.tables import first_owners, tables_of
from framegate.renderer.frame import Array
from framegate.renderer.record import FIRST, REDRAWN
from framegate.renderer.spec.look import PAINTS


def _unpainted(evidence: Evidence) -> Array:
    """The frames whose rows of paints are not one for each paint on each owner's meshes."""
    tables, paints = evidence.shared(tables_of), len(PAINTS)
    instances, drawn, frames = tables["instances"], tables["paints"], len(evidence.stack)
    first = first_owners(evidence)
    due = np.zeros((first[-1], paints), bool)
    rows, paint = np.nonzero(meshes_of(evidence.library).paints[instances.rows["mesh"]])
    due[(first[instances.owners()] + instances.rows["owner"])[rows], paint] = True
    places = (first[drawn.owners()] + drawn.rows["index"].astype(int)) * paints + drawn.rows[
        "group"
    ].astype(int)
    wrong = np.flatnonzero(np.bincount(places, minlength=due.size) != due.ravel()) // paints
    return np.bincount(np.searchsorted(first, wrong, "right") - 1, minlength=frames) > 0


def _misrecorded_attempts(evidence: Evidence) -> Array:
    """The frames that were not dealt once by each quota, or kept a first attempt that differs."""
    tables, wrong = evidence.shared(tables_of), np.zeros(len(evidence.stack), bool)
    quotas = list(range(len(evidence.program.scene.all_quotas())))
    for at, attempts in enumerate(tables["attempts"].rows if quotas else ()):
        wrong[at] = tables["requirements"].of(at)["group"].tolist() != quotas or any(
            tables[name].of(at).tobytes() != tables[FIRST + name].of(at).tobytes()
            for name in REDRAWN
            if attempts["look" if name == "look" else "scene"] <= 1
        )
    return wrong


def _support(evidence: Evidence) -> Reading:
    tables, frames = evidence.shared(located_draws).values(), len(evidence.stack)
    light, look = (evidence.shared(tables_of)[name].rows for name in ("light", "look"))
    mislaid = light["group"] != look["light"]
    for name in ("camera", "scene", "counts", "look", "light", "sensor"):
        table = evidence.shared(tables_of)[name]
        mislaid |= np.bincount(table.owners(), table.rows["index"] != 0, frames) > 0
    impossible = sum(
        np.bincount(table.frame, (table.cell < 0).sum(axis=1), frames) for table in tables
    )

    unpainted, misrecorded = _unpainted(evidence), _misrecorded_attempts(evidence)

    def explain(position: int) -> str:
        for table in tables:
            for row, column in np.argwhere((table.cell < 0) & (table.frame == position)[:, None]):
                name, value = table.knobs.names[table.knob[row, column]], table.value[row, column]
                return f"{name} is recorded as {value:g}, which its declaration cannot give"
        if unpainted[position]:
            return "the paints that were drawn are not those on its things"
        if misrecorded[position]:
            return "its requirements or its first attempt are not recorded as they were"
        return "a row of draws has another group or index than its own"

    return Reading(impossible + (mislaid | unpainted | misrecorded) * 1.0, explain)


def _tally_table(table: Located) -> Array:
    """Counts by cell; and for each knob, its quantile summed alone, with the next row's, and with
    each column's."""
    knobs, counted, columns = table.knobs, table.counted, table.knob.shape[1]
    cell, knob, quantile = table.cell[counted], table.knob[counted], table.quantile[counted]
    quantile = np.where(knobs.varies[knob] & (cell >= 0), quantile, 0)
    # Each group's rows in a block of their own, with zeros after them.
    group = knob[:, 0] // columns
    order = np.argsort(group, kind="stable")
    sizes = np.bincount(group, minlength=len(knobs.draw_table.laws))
    own = np.zeros((len(sizes), sizes.max(), columns))
    own[np.arange(own.shape[1]) < sizes[:, None]] = quantile[order]
    with_next = np.einsum("grc,grc->gc", own[:, 1:], own[:, :-1])
    sums = np.dstack([own.sum(axis=1), with_next, np.triu(own.swapaxes(1, 2) @ own, 1)])
    in_cells = np.bincount(cell[cell >= 0], minlength=len(knobs.cells))
    return np.concatenate([in_cells, sums.ravel()])[_kept(knobs)]


def _kept(knobs: Knobs) -> Array:
    """The counts and sums of what varies. So a new constant changes no tally's shape."""
    varies = knobs.varies.reshape(-1, len(knobs.draw_table.columns))
    partners = np.column_stack([np.ones((len(varies), 2), bool), varies])
    sums = varies[:, :, None] & partners[:, None, :]
    return np.concatenate([knobs.varies[knobs.cells["knob"]], sums.ravel()])


def _tally(evidence: Evidence, counts: bool) -> Array:
    parts = [np.zeros(0)]
    for name in tested_tables(evidence.declared):
        if name.endswith("counts") == counts:
            table = evidence.shared(located_draws)[name]
            parts += [
                _tally_table(table),
                *([tally_retries(table)] if name.endswith("things") else []),
            ]
    return np.concatenate(parts)


def _binomial(count: Array, total: Array, chance: Array) -> Array:
    """The exact two-sided tail."""
    rest = total - count
    at_least = np.where(count > 0, betainc(np.maximum(count, 1), rest + 1, chance), 1)
    at_most = np.where(rest > 0, betainc(np.maximum(rest, 1), count + 1, 1 - chance), 1)
    return np.asarray(2 * np.minimum(at_least, at_most))


class _Least(NamedTuple):
    """The least likely of some tests."""

    p: float
    tests: int
    seen: str


def _test_counts(knobs: Knobs, counts: Array) -> _Least:
    """The count in each cell, and the count up to it."""
    knob, running = knobs.cells["knob"], np.cumsum(counts)
    observed = np.stack([counts, running - (running - counts)[knobs.first_cell][knob]])
    totals = np.tile(np.bincount(knob, counts)[knob], (2, 1))
    chances = np.stack([knobs.cells["chance"], knobs.cells["up_to"]])
    tested, p = (totals > 0) & (chances < 1 - 1e-12), np.ones(observed.shape)
    p[tested] = _binomial(observed[tested], totals[tested], chances[tested])
    or_less, cell = at = divmod(int(p.argmin()), len(knob))
    seen = (
        f"{knobs.names[knob[cell]]} was {knobs.describe(cell, bool(or_less))} {observed[at]:.0f} "
        f"times in {totals[at]:.0f}, where {totals[at] * chances[at]:.1f} are expected"
    )
    return _Least(p[at], int(tested.sum()), seen)


def _test_sums(knobs: Knobs, counts: Array, sums: Array) -> _Least:
    """A centred uniform is sub-Gaussian with variance 1/12, and its product with another 1/48."""
    totals = np.maximum(np.bincount(knobs.cells["knob"], counts), 1)
    variances = totals[:, None] / np.r_[12, np.full(sums.shape[1] - 1, 48)]
    p = 2 * np.exp(-(sums**2) / (2 * variances))
    knob, which = at = divmod(int(p.argmin()), sums.shape[1])
    mean = sums[at] / totals[knob]
    seen = f"has a mean quantile of {0.5 + mean:.3f}"
    if which:
        partner = ("its last draw", *knobs.draw_table.columns)[which - 1]
        seen = f"correlates {12 * mean:+.2f} with {partner}"
    seen = f"{knobs.names[knob]} {seen} over {totals[knob]:.0f} draws"
    return _Least(p[at], int(np.count_nonzero(sums)), seen)


def _judge(tally: Array, declared: Declared, counts: bool) -> tuple[float, str]:
    findings = []
    for name in tested_tables(declared):
        if name.endswith("counts") == counts:
            knobs = knobs_of(declared)[name]
            kept, width = _kept(knobs), 2 + len(knobs.draw_table.columns)
            whole = np.zeros(len(kept))
            whole[kept], tally = np.split(tally, [kept.sum()])
            in_cells, sums = np.split(whole, [len(knobs.cells)])
            findings.append(_test_counts(knobs, in_cells))
            findings.append(_test_sums(knobs, in_cells, sums.reshape(-1, width)))
            if name.endswith("things"):
                of_retries, tally = np.split(tally, [tally_size(knobs)])
                findings.append(_Least(*least_likely(knobs, of_retries)))
    tests = sum(finding.tests for finding in findings)
    if not tests:
        return NOTHING, "nothing was drawn that is not a constant"
    p, _, detail = min(findings)
    return float(surprise(p * tests)), f"{detail}; the least likely of {tests} tests"


_ORIGIN = "exact binomial tails and Hoeffding's bound, over all tests; siblings count once"

SUPPORT = FrameClause(
    "support",
    "Every draw that a frame needs is recorded once, and is a value that its declaration can give.",
    frozenset({"record"}),
    Tolerance(0, "draws", "exact"),
    _support,
    of_each_camera=False,
)
RATE = PooledClause(
    "rate",
    "Each population's count follows its declared distribution.",
    frozenset({"record"}),
    one_share(_ORIGIN),
    functools.partial(_tally, counts=True),
    functools.partial(_judge, counts=True),
    of_each_camera=False,
)
DRAWS = PooledClause(
    "draws",
    "Every other draw follows its declared distribution, whatever was drawn beside or before it.",
    frozenset({"record"}),
    one_share(f"{_ORIGIN}; for later tries, a bound that holds under optional stopping"),
    functools.partial(_tally, counts=False),
    functools.partial(_judge, counts=False),
    of_each_camera=False,
)
