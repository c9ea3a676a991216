"""The clauses on what frames must show: each meets what it was dealt, and the shares are right.

They read the stored labels. Without a record nothing says what a frame was dealt, and so enough
frames must meet each requirement.
"""

from collections.abc import Collection

import numpy as np
from scipy.special import rel_entr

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
from framegate.gate.record.tables import draw_tables_of, tables_of
from framegate.renderer.frame import Array
from framegate.renderer.spec.program import Program
from framegate.renderer.spec.requirements import (
    NO_REQUIREMENT,
    OF_DRAWS,
    RANGES,
    Requirement,
    limits_of,
    shares_of,
)

_COLUMNS = {"height_px": "box", "amodal_height_px": "amodal_box"}  # other ranges have their own


def _requirements(program: Program) -> dict[str, Requirement]:
    """By path, in the order in which a record numbers them from 1."""
    return {
        path: each for quota in program.scene.all_quotas().values() for path, each in quota.items()
    }


def lacking(
    program: Program, provides: Collection[str], columns: Collection[str]
) -> dict[str, str]:
    """By requirement, what the gate needs to judge it and these frames do not have."""
    given, found = {*provides, *(f"objects.{column}" for column in columns)}, {}
    for path, each in _requirements(program).items():
        needs = ["objects"] * each.is_about_objects
        needs += [f"objects.{_COLUMNS.get(key, key)}" for key in each.object_keys if key in RANGES]
        if (
            each.light
            or {*each.object_keys} & {*OF_DRAWS}
            or each.hidden_by in program.scene.things
        ):
            needs += ["record"]
        if each.hidden_by:
            needs += ["instance", "semantic", program.camera.lens.lens_model.distance_map]
            needs += ["objects.amodal_box", "objects.amodal_pixels"]
        if missing := [need for need in needs if need not in given]:
            found[path] = missing[0]
    return found


def _ids_that_drew(evidence: Evidence, position: int, key: str, name: str) -> Array:
    tables, names = evidence.shared(tables_of), draw_tables_of(evidence.declared)["things"].names
    things, instances = tables["things"].of(position), tables["instances"].of(position)
    if key == "population":
        drew = np.isin(things["group"], evidence.program.scene.groups_of(name))
    else:
        drew = (things[key] == names[key].index(name)) & (
            things["model"] == names["model"].index("person")
        )
    ids = instances["instance"][np.append(False, drew)[instances["owner"]]]
    return np.asarray(ids[ids > 0])


def _hidden_by(evidence: Evidence, position: int, objects: Array, name: str) -> Array:
    """Over half of what is in front of it within its amodal box is theirs, and that is enough
    to cover half of what is hidden."""
    maps, distances_mm = evidence.stack.maps, evidence.distances_mm[position]
    found, ids = np.zeros(len(objects), bool), maps["instance"][position]
    if name in evidence.program.scene.things:
        values, theirs = ids, _ids_that_drew(evidence, position, "population", name)
    else:
        values, theirs = maps["semantic"][position], np.array(evidence.declared.classes.ids[name])
    for at, row in enumerate(objects):
        columns, rows = (slice(*row["amodal_box"][axis::2].clip(0)) for axis in (0, 1))
        depths = distances_mm[rows, columns]
        if len(own := depths[ids[rows, columns] == row["instance"]]):
            hides = np.isin(values[rows, columns][(depths < own.min()) & (depths != 0)], theirs)
            hidden = row["amodal_pixels"] - row["pixels"]
            found[at] = hides.sum() > len(hides) / 2 and 0 < hidden / 2 <= hides.sum()
    return found


def _passing(evidence: Evidence, position: int, objects: Array, key: str, wanted: object) -> Array:
    if isinstance(wanted, tuple):
        values, (least, most) = objects[_COLUMNS.get(key, key)].astype(float), limits_of(wanted)
        values = values[:, 3] - values[:, 1] if key in _COLUMNS else values
        return np.asarray((least <= values) & (values <= most))
    if key == "label":
        return np.asarray(objects["label"] == evidence.declared.classes.ids[str(wanted)])
    if key == "hidden_by":
        return _hidden_by(evidence, position, objects, str(wanted))
    return np.isin(objects["instance"], _ids_that_drew(evidence, position, key, str(wanted)))


def _why_unmet(evidence: Evidence, position: int, requirement: Requirement) -> str:
    """Nothing, if it is met."""
    if requirement.light:
        lights = list(draw_tables_of(evidence.declared)["light"].laws)
        light = lights[int(evidence.shared(tables_of)["light"].of(position)["group"][0])]
        if light != f"look.light.{requirement.light}":
            return f"its light is {light}"
    if not requirement.is_about_objects:
        return ""
    objects, (least, most) = evidence.objects.of(position), limits_of(requirement.count)
    objects = objects[objects["pixels"] >= evidence.program.labels.visible_min_pixels]
    for key in requirement.object_keys:
        objects = objects[_passing(evidence, position, objects, key, getattr(requirement, key))]
        if len(objects) < least:
            return f"{len(objects)} visible objects are left once {key} is applied"
    return "" if least <= len(objects) <= most else f"it shows {len(objects)} such objects"


def _answers(evidence: Evidence) -> tuple[Array, Array]:
    """By frame and requirement: whether it was dealt, and why it is unmet.

    Without a record, a frame counts as dealt all that it meets. Only a clip's first step is held
    to them.
    """
    program, provides = evidence.program, evidence.declared.provides
    columns = evidence.objects.rows.dtype.names or () if "objects" in provides else ()
    for path, need in lacking(program, provides, columns).items():
        raise LookupError(f"{path} needs {need}, which the frames lack")
    requirements = list(_requirements(program).values())
    dealt = np.ones((len(evidence.stack), len(requirements)), bool)
    if "record" in provides:
        table = evidence.shared(tables_of)["requirements"]
        dealt[:], (rows,) = False, np.nonzero(table.rows["requirement"])
        dealt[table.owners()[rows], table.rows["requirement"][rows].astype(int) - 1] = True
    reasons = np.full(dealt.shape, "", object)
    is_first = evidence.declared.numbering.is_first("look", evidence.stack.numbers)
    for position, number in np.argwhere(dealt & is_first[:, None]).tolist():
        reasons[position, number] = _why_unmet(evidence, position, requirements[number])
    return dealt if "record" in provides else reasons == "", reasons


def _requirements_met(evidence: Evidence) -> Reading:
    (dealt, reasons), paths = evidence.shared(_answers), list(_requirements(evidence.program))
    unmet = dealt & (reasons != "")
    for quota in evidence.program.scene.all_quotas().values():
        if not shares_of(quota)[NO_REQUIREMENT]:  # every frame must then meet one of them
            own = np.isin(paths, list(quota))
            unmet |= own & ~dealt[:, own].any(axis=1, keepdims=True)

    def explain(position: int) -> str:
        return "; ".join(
            f"{paths[at]} is not met: {reasons[position, at] or 'the frame was not dealt it'}"
            for at in np.flatnonzero(unmet[position])
        )

    return Reading(unmet.sum(axis=1, dtype=float), explain)


def _tally(evidence: Evidence) -> Array:
    """The scenes, and those of them that were dealt each requirement."""
    first = evidence.declared.numbering.is_first("scene", evidence.stack.numbers)
    return np.append(first.sum(), evidence.shared(_answers)[0][first].sum(axis=0)).astype(float)


def _judge(tally: Array, declared: Declared) -> tuple[float, str]:
    """Chernoff's bound holds for independent draws, and for those that are stratified too."""
    assert declared.program
    scenes, requirements = tally[0], _requirements(declared.program)
    if not scenes:
        return NOTHING, "no scene begins here"
    seen, shares = tally[1:] / scenes, np.array([each.share for each in requirements.values()])
    p = 2 * np.exp(-scenes * (rel_entr(seen, shares) + rel_entr(1 - seen, 1 - shares)))
    if "record" not in declared.provides:
        p[seen > shares] = 2  # a frame may meet more than it has to
    at = int(p.argmin())
    detail = (
        f"{list(requirements)[at]} has {tally[1 + at]:.0f} of {scenes:.0f} scenes, where "
        f"{scenes * shares[at]:.1f} are expected"
    )
    return float(surprise(p[at] * len(p))), detail


REQUIREMENTS = FrameClause(
    "requirements",
    "Each frame's stored labels and light meet the requirements that it was dealt.",
    frozenset(),
    Tolerance(0, "requirements", "exact"),
    _requirements_met,
    of_each_camera=False,
)
QUOTAS = PooledClause(
    "quotas",
    "Each requirement is dealt to its declared share of the scenes.",
    frozenset(),
    one_share("Chernoff's bound, over all requirements; siblings count once"),
    _tally,
    _judge,
    of_each_camera=False,
)
