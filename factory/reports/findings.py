"""What each clause found over many batches, for the datasheet and the report."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from framegate.gate.clause import Declared, Result
from framegate.gate.clauses import clauses_for
from framegate.renderer.spec.program import Program

_MOST_DETAIL = 500  # characters

_AUDITS = {
    "fields": "Every promised field is there, with its shape and type.",
    "integrity": "What is read back from disk matches the digests taken at rendering.",
    "replay": "Sampled frames, made again from their seeds, have the same digests.",
    "dup": "No image is in two splits, or twice in one unless the declared sensor explains it.",
    "lineage": "Each scene is in one split, the one that its seed belongs to.",
    "canary": "A fixed detector learns as much from this run as from clean ones.",
}


def statements_of(fields: Iterable[str], program: Program) -> dict[str, str]:
    """In words, by name, the clauses and audits that judge a run whose frames have these fields."""
    clauses = clauses_for(Declared(frozenset(fields), program))
    return _AUDITS | {clause.name: clause.statement for clause in clauses}


def margin_of(result: Result) -> float:
    """The share of the limit that was left: 1 for an exact match, and below 0 for a failure."""
    if result.measured is None or result.limit is None or result.limit <= 0:
        return -math.inf if result.status == "fail" else 1.0
    return min(1 - result.measured / result.limit, 1.0)


def reading_of(result: Result) -> str:
    """What was measured against what limit, or else why nothing was."""
    if result.measured is None or result.limit is None:
        return result.detail
    unit = f" ({result.unit})" if result.unit else ""
    return f"{result.measured:.3g}, limit {result.limit:.3g}{unit}"


@dataclass
class Finding:
    """One clause's answers on some batches."""

    closest: Result  # the worst failure, or else the pass with the least margin, or else a skip
    statuses: Counter[str] = field(default_factory=Counter)  # how many answers had each
    why_skipped: str = ""

    @property
    def reading(self) -> str:
        return reading_of(self.closest)


def _severity(result: Result) -> tuple[int, float, float]:
    rank = ("skipped", "pass", "fail").index(result.status)
    return rank, -margin_of(result), result.measured or 0


def add_results(findings: dict[str, Finding], results: Iterable[Result]) -> None:
    """Take in one batch. A clause that answers for the batch and for the run counts its worse."""
    worst: dict[str, Result] = {}
    for result in results:
        worst[result.clause] = max(worst.get(result.clause, result), result, key=_severity)
    for name, result in worst.items():
        brief = replace(result, detail=result.detail[:_MOST_DETAIL], frames=[], marks=[])
        finding = findings.setdefault(name, Finding(brief))
        finding.closest = max(finding.closest, brief, key=_severity)
        finding.statuses[result.status] += 1
        if result.status == "skipped":
            finding.why_skipped = brief.detail
