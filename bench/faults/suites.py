"""All faults, by suite and by name."""

from collections.abc import Sequence
from difflib import get_close_matches

from framegate.bench.faults.field import FIELD
from framegate.bench.faults.injection import Fault
from framegate.bench.faults.labels import LABELS
from framegate.bench.faults.study import STUDY
from framegate.bench.faults.subtle import SUBTLE
from framegate.gate.errors import InputError

SUITES = {"study": STUDY, "field": FIELD, "labels": LABELS, "subtle": SUBTLE}
FAULTS = {name: fault for suite in SUITES.values() for name, fault in suite.items()}


def select(suites: Sequence[str], names: Sequence[str]) -> list[Fault]:
    """The named faults, or else those of the named suites, or else the study's."""
    for suite in suites:
        if suite not in (*SUITES, "all"):
            raise InputError(f"--suite {suite}: is not one of {', '.join(SUITES)}, all")
    for name in names:
        if name not in FAULTS:
            nearest = get_close_matches(name, FAULTS, 1, 0)[0]
            raise InputError(f"--fault {name}: is no fault; the nearest is {nearest}")
    listed = (name for suite in suites or ["study"] for name in SUITES.get(suite, FAULTS))
    return [FAULTS[name] for name in dict.fromkeys(names or listed)]
