"""The mutants' fates by stage, and the survivors with the size of their effect."""

from collections import Counter
from collections.abc import Sequence

from framegate.bench.mutants.trials import FATES, Trial
from framegate.bench.tables import table

_FIELDS_SHOWN = 4


def tally(trials: Sequence[Trial]) -> dict[str, dict[str, float | None]]:
    """By stage, and over "all". `score` is caught / (caught + survived)."""
    counts: dict[str, dict[str, float | None]] = {}
    for stage in (*dict.fromkeys(trial.mutation.stage for trial in trials), "all"):
        fates = Counter(t.fate for t in trials if stage in (t.mutation.stage, "all"))
        graded = fates["caught"] + fates["survived"]
        counts[stage] = {fate: fates[fate] for fate in FATES}
        counts[stage]["score"] = fates["caught"] / graded if graded else None
    return counts


def heading(trial: Trial) -> str:
    mutation = trial.mutation
    return f"{mutation.file}:{mutation.line} in {mutation.function}: {trial.code}"


def _described(trial: Trial) -> str:
    lines = [f"- {heading(trial)}"]
    for name, (frames, values, mean, largest) in list(trial.effect.items())[:_FIELDS_SHOWN]:
        lines.append(
            f"    {name}: {100 * frames:.3g}% of frames, {100 * values:.3g}% of values, "
            f"by {mean:.3g} on average and {largest:.3g} at most"
        )
    if len(trial.effect) > _FIELDS_SHOWN:
        lines.append(f"    and {len(trial.effect) - _FIELDS_SHOWN} more fields")
    return "\n".join(lines)


def as_text(trials: Sequence[Trial]) -> str:
    rows = [
        [
            stage,
            *(row[fate] for fate in FATES),
            "-" if row["score"] is None else f"{row['score']:.1%}",
        ]
        for stage, row in tally(trials).items()
    ]
    parts = [table(["Stage", *FATES, "caught of the last two"], rows)]
    if by_hash := sum(
        trial.fate == "caught" and trial.caught_by == ["catalogue"] for trial in trials
    ):
        parts.append(f"{by_hash} of those caught were caught by `catalogue` alone.")
    if reseeded := [f"- {heading(trial)}" for trial in trials if trial.fate == "reseeded"]:
        parts.append("\n".join(["Merely reseeded:", *reseeded]))
    if survivors := [_described(trial) for trial in trials if trial.fate == "survived"]:
        parts.append("\n".join(["Survivors:", *survivors]))
    return "\n\n".join(parts)
