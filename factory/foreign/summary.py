"""A folder's check in words."""

import textwrap

from framegate.factory.foreign.check import FolderCheck
from framegate.factory.foreign.readers.errors import printable
from framegate.gate.checks.causes import cause_in, with_cause
from framegate.gate.clause import Result

_MOST_FILES = 10
_MARGIN = 22


def figure(result: Result) -> str:
    if result.measured is None or result.limit is None:
        return ""
    return f"{result.measured:.3g}, limit {result.limit:.3g} ({result.unit})"


def _some(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_FILES
    return lines[:_MOST_FILES] + [f"and {more:,} more"] * (more > 0)


def _line(name: str, status: str, *said: str) -> str:
    body = textwrap.indent("\n".join(filter(None, said)), " " * _MARGIN).lstrip()
    return f"{name:<13} {status:<7} {body}"


def _of_a_clause(check: FolderCheck, result: Result) -> str:
    status = "FAIL" if result.status == "fail" else result.status
    if result.clause == "files":
        flaws = [str(flaw) for flaw in check.flaws if flaw.clause == "files"]
        return _line(result.clause, status, *(_some(flaws) or [result.detail]))
    if result.status == "pass":
        covered = result.detail * (result.scope == "frame")
        return _line(result.clause, status, "; ".join(filter(None, [figure(result), covered])))
    count = f"on {len(result.frames):,} of {check.verdict.stop:,} frames" if result.frames else ""
    cause = cause_in(result.detail)
    symptom = result.detail.removesuffix(with_cause("", cause))
    return _line(
        result.clause,
        status,
        ": ".join(filter(None, [count, figure(result)])),
        symptom,
        cause and f"Cause: {cause}",
    )


def not_checked(check: FolderCheck) -> dict[str, list[str]]:
    """The skipped clauses, by their reason."""
    reasons: dict[str, list[str]] = {}
    for result in check.verdict.results:
        if result.status == "skipped":
            reasons.setdefault(result.detail, []).append(result.clause)
    return reasons


def summarise(check: FolderCheck) -> str:
    verdict, described, lines = check.verdict, check.described, list[str]()
    if described.generator:
        lines += [
            f"This looks like the output of {described.generator}. It was read by this layout:"
        ]
        lines += ["", textwrap.indent(described.text, "  ")]
    lines += [
        _of_a_clause(check, result) for result in verdict.results if result.status != "skipped"
    ]
    if reasons := not_checked(check):
        lines += ["", "Not checked:"]
        lines += [f"  {', '.join(names)}: {reason}" for reason, names in reasons.items()]
    if described.unstated:
        lines += ["", "No file says:", *(f"  {line}" for line in described.unstated)]
    if check.unread:
        lines += ["", "These lie beside the frames, but no pattern matches them:"]
        lines += [f"  {line}" for line in _some(check.unread)]
    if failing := check.failing_files:
        lines += ["", "Failing files:", *(f"  {line}" for line in _some(failing))]
    frames = f"{verdict.stop:,} frame{'s' * (verdict.stop != 1)}"
    statuses = [result.status for result in verdict.results]
    lines += [
        "",
        f"{'Passed' if verdict.passed else 'Refused'}: {frames} in "
        f"{check.folder.root}. Clauses: {statuses.count('pass')} passed, "
        f"{statuses.count('fail')} failed, {statuses.count('skipped')} not checked.",
    ]
    return printable("\n".join(lines))
