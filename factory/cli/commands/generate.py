"""`framegate generate`."""

import os
import resource
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from framegate.factory.cli import terminal
from framegate.gate.errors import RefusedError

if TYPE_CHECKING:
    from framegate.factory.config.loading import Config
    from framegate.factory.run.generating import Outcome


def register(app: typer.Typer) -> None:
    app.command()(generate)


def generate(
    config: terminal.ConfigArgument,
    out: Annotated[
        str, typer.Option(metavar="DIR", help="A new folder or S3 URL, or a run to go on with.")
    ],
    frames: Annotated[int | None, typer.Option(help="Instead of the config's `frames`.")] = None,
    seed: terminal.SeedOption = None,
    workers: Annotated[int | None, typer.Option(help="Processes; one a core by default.")] = None,
    settings: terminal.SetOption = None,
    keep_going: Annotated[
        bool, typer.Option("--keep-going", help="After a refused batch, make the others too.")
    ] = False,
    renderer: terminal.RendererOption = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster.")
    ] = None,
    stall_seconds: Annotated[
        float, typer.Option(help="A worker that is silent for this long has hung.")
    ] = 60,
    rehash: Annotated[
        bool, typer.Option(help="On resuming, check released files' hashes as well as sizes.")
    ] = True,
    json: terminal.JsonOption = False,
) -> None:
    """Make, gate and release a config's frames. Run it again to resume, extend or mend a run."""
    from framegate.factory.run.workers import ONE_THREAD

    os.environ.update(ONE_THREAD | os.environ)  # before numpy starts its threads

    from framegate.factory.config.loading import load_config
    from framegate.factory.run import generating

    loaded = load_config(config, settings or (), frames=frames, seed=seed)
    with terminal.progress("Generating", loaded.frames) as advance:
        try:
            outcome = generating.generate(
                loaded,
                out,
                workers=workers,
                keep_going=keep_going,
                renderer=renderer,
                scheduler=scheduler,
                stall_s=stall_seconds,
                rehash=rehash,
                advance=advance,
            )
        except generating.RunRefusedError as refusal:
            outcome = refusal.outcome
        except KeyboardInterrupt:
            print("Interrupted. The same command resumes the run.", file=sys.stderr)
            raise
    for refusal_text in outcome.refusals():
        print(refusal_text, file=sys.stderr)
    if json:
        refused = [
            {"first": v.first, "stop": v.stop, "failures": list(map(vars, v.failures))}
            for v in outcome.refused
        ]
        plain = {"folder": str(outcome.folder), "refused": refused, "peak_mb": _peak_mb()}
        counts = {"populations": vars(outcome.populations), "clips": _clips(loaded)}
        terminal.print_json(vars(outcome) | plain | counts)
    else:
        print(*outcome.populations.lines(), _summary(outcome, out, loaded), sep="\n")
    if not outcome.passed:
        raise typer.Exit(RefusedError.status)


def _peak_mb() -> dict[str, float]:
    """The most memory that this process took, and that any of its local workers did."""
    unit = 1 if sys.platform == "darwin" else 1024
    whose = {"driver": resource.RUSAGE_SELF, "worker": resource.RUSAGE_CHILDREN}
    return {name: resource.getrusage(who).ru_maxrss * unit / 1e6 for name, who in whose.items()}


def _clips(config: "Config") -> int:
    return config.frames // config.steps if config.clip else 0


def _summary(outcome: "Outcome", out: str, config: "Config") -> str:
    splits = ", ".join(f"{name} {count:,}" for name, count in outcome.splits.items())
    if outcome.passed:
        lines = [f"Sealed {out}: all {outcome.frames:,} frames passed the gate ({splits})."]
    else:
        clauses = dict.fromkeys(r.clause for verdict in outcome.refused for r in verdict.failures)
        batches = f"{len(outcome.refused)} batch{'es' * (len(outcome.refused) > 1)}"
        lines = [
            f"Not sealed: {batches} failed {', '.join(clauses)}; "
            f"{sum(outcome.splits.values()):,} of {outcome.frames:,} frames are released in {out}."
        ]
    if clips := _clips(config):
        lines.append(f"The run has {clips:,} clip{'s' * (clips > 1)} of {config.steps} steps.")
    if config.rounded_from:
        way = "up" if config.rounded_from < config.frames else "down"
        lines[-1] += f" {config.rounded_from:,} frames were rounded {way} to whole clips."
    if outcome.withheld:
        lines.append(
            f"Withheld {outcome.withheld:,} of them, whose images another split already has. More "
            "variety or some noise would keep them."
        )
    if outcome.mended:
        lines.append(f"Damaged batches made again: {len(outcome.mended)}.")
    if outcome.made:
        rate = outcome.made / outcome.elapsed_s
        lines.append(
            f"Made {outcome.made:,} frames in {outcome.elapsed_s:.1f} s, {rate:,.0f} a second."
        )
    elif not outcome.passed:
        lines.append(
            "A refusal stands: mend its cause and use a new folder, or amend the protocol."
        )
    return "\n".join(lines)
