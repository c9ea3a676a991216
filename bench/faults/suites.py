"""All faults, by suite and by name."""

from collections.abc import Sequence
from difflib import get_close_matches

from framegate.bench.faults.camera import CAMERA
from framegate.bench.faults.clips import CLIPS
from framegate.bench.faults.export import EXPORT_FAULTS, ExportFault
from framegate.bench.faults.field import FIELD
from framegate.bench.faults.injection import Fault
from framegate.bench.faults.labels import LABELS
from framegate.bench.faults.models import MODELS
from framegate.bench.faults.rigs import RIGS
from framegate.bench.faults.scenarios import SCENARIOS
from framegate.bench.faults.streets import STREETS
from framegate.bench.faults.study import STUDY
from framegate.bench.faults.subtle import SUBTLE
from framegate.bench.faults.trust import TRUST
from framegate.gate.errors import InputError

SUITES = {
    "study": STUDY,
    "field": FIELD,
    "labels": LABELS,
    "subtle": SUBTLE,
    "trust": TRUST,
    "models": MODELS,
    "streets": STREETS,
    "camera": CAMERA,
    "scenarios": SCENARIOS,
    "clips": CLIPS,
    "rigs": RIGS,
}
FAULTS = {name: fault for suite in SUITES.values() for name, fault in suite.items()}
_ALL = [*STUDY, *FIELD, *LABELS, *SUBTLE, *TRUST]  # the rest need other configs


def select(suites: Sequence[str], names: Sequence[str]) -> list[Fault]:
    """The named faults, or else those of the named suites, or else the study's."""
    for suite in suites:
        if suite not in (*SUITES, "all"):
            raise InputError(f"--suite {suite}: is not one of {', '.join(SUITES)}, export, all")
    for name in names:
        if name not in FAULTS:
            nearest = get_close_matches(name, FAULTS, 1, 0)[0]
            raise InputError(f"--fault {name}: is no fault; the nearest is {nearest}")
    listed = (name for suite in suites or ["study"] for name in SUITES.get(suite, _ALL))
    return [FAULTS[name] for name in dict.fromkeys(names or listed)]


def select_with_exports(
    suites: Sequence[str], names: Sequence[str]
) -> tuple[list[Fault], list[ExportFault]]:
    """As `select`, and beside those the faults that live in an exporter."""
    whole_suite = not names and bool({"export", "all"} & set(suites))
    exports = [fault for fault in EXPORT_FAULTS if whole_suite or fault.name in names]
    other_suites = [suite for suite in suites if suite != "export"]
    other_names = [name for name in names if all(name != fault.name for fault in exports)]
    only_exports = exports and not (other_names if names else other_suites)
    return [] if only_exports else select(other_suites, other_names), exports
