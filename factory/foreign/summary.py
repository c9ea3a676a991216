"""A folder's check in words."""

import textwrap

from framegate.factory.foreign.check import FolderCheck
from framegate.gate.clause import Result

_MOST_FILES = 10
_UNEVEN = "If the ground is not a true plane, declare ground.rough_m and ground.slope."


def figure(result: Result) -> str:
    if result.measured is None or result.limit is None:
        return ""
    return f"{result.measured:.3g}, limit {result.limit:.3g} ({result.unit})"


def _some(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_FILES
    return lines[:_MOST_FILES] + [f"and {more:,} more"] * (more > 0)


def _printable(text: str) -> str:
    """File names and their contents are a stranger's, and must not drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def summarise(check: FolderCheck) -> str:
    verdict, lines = check.verdict, []
    for result in verdict.results:
        said = [figure(result)] if result.status != "skipped" else [result.detail]
        if result.clause == "files":
            flaws = [str(flaw) for flaw in check.flaws if flaw.clause == "files"]
            said = _some(flaws) or [result.detail]
        elif result.status == "fail":
            count = f"on {len(result.frames):,} of {verdict.stop:,} frames" if result.frames else ""
            said = [": ".join(filter(None, [count, *said])), result.detail]
        status = "FAIL" if result.status == "fail" else result.status
        body = textwrap.indent("\n".join(filter(None, said)), " " * 20).lstrip()
        lines.append(f"{result.clause:<11} {status:<7} {body}")
        if result.clause == "ground" and result.detail.endswith("the ground plane"):
            lines.append(" " * 20 + _UNEVEN)
    if check.unread:
        lines += ["", "These lie beside the frames, but no pattern matches them:"]
        lines += [f"  {line}" for line in _some(check.unread)]
    if failing := check.failing_files:
        lines += ["", "Failing files:", *(f"  {line}" for line in _some(failing))]
    statuses = [result.status for result in verdict.results]
    lines += [
        "",
        f"{'Passed' if verdict.passed else 'Refused'}: {verdict.stop:,} frames in "
        f"{check.folder.root}. Clauses: {statuses.count('pass')} passed, "
        f"{statuses.count('fail')} failed, {statuses.count('skipped')} skipped.",
    ]
    return _printable("\n".join(lines))
