"""`framegate bench canary`."""

from dataclasses import asdict
from typing import Annotated

import typer

from framegate.bench.options import ConfigOption, TargetOption, WorkersOption
from framegate.bench.tables import table
from framegate.factory.cli import terminal


def register(app: typer.Typer) -> None:
    app.command()(canary)


def canary(
    config: ConfigOption = "lab",
    on: TargetOption = "lab-target",
    runs: Annotated[int, typer.Option(min=40, max=100_000, help="Fresh clean runs.")] = 1000,
    seed: terminal.SeedOption = None,
    workers: WorkersOption = None,
    json: terminal.JsonOption = False,
) -> None:
    """Count the canary's false alarms on clean runs, and check its resolution."""
    from framegate.bench.learning.canary import count_false_alarms, readings
    from framegate.factory.config.loading import load_config
    from framegate.gate.protocol.canary import SAMPLES
    from framegate.gate.protocol.frozen import BASELINE_RUNS

    loaded = load_config(config, seed=seed)
    with terminal.progress("Reading", BASELINE_RUNS + SAMPLES * runs, "samples") as advance:
        baseline = readings(loaded, on, "baseline", BASELINE_RUNS, 1, advance)
        fresh = readings(loaded, on, "fresh", SAMPLES * runs, workers, advance)
    found = count_false_alarms(baseline, fresh)
    if json:
        terminal.print_json(asdict(found))
        return
    head = ["Declared rate", "Alarm at", "False alarms", "Other baselines within it", "Resolution"]
    rows = [
        [
            f"{level.declared:g}",
            f"{level.alarm_at:.3f}",
            f"{level.alarms} of {runs:,}",
            f"{level.baselines_within_rate:.1%}",
            f"{level.resolution:.3f}, caught in {level.caught_at_resolution:.0%}",
        ]
        for level in found.levels
    ]
    print(f"{runs:,} fresh runs read {found.mean:.3f} ± {found.sd:.3f}.\n\n{table(head, rows)}")
