"""Nothing here asserts a time: only that the contenders do the same work, and the arithmetic."""

import json
import subprocess
import sys

import pytest

from framegate.bench.peers.shots import agreement, shots_of, with_whole_cards
from framegate.bench.speed import renders
from framegate.bench.speed.figures import Spread, Target
from framegate.bench.speed.floors import floors_lap, least_work
from framegate.bench.speed.runs import run_lap, worker_mb
from framegate.bench.speed.sweeps import sweeps_of
from framegate.factory import load_config
from framegate.renderer import StreetRenderer


def check_peers():
    lens = {"fov_deg": None, "fx_px": 150, "fy_px": 140, "cx_px": 70, "cy_px": 50}
    camera = {
        f"camera.{key}": value for key, value in (lens | {"width": 160, "height": 90}).items()
    }
    config = load_config("street", camera | {"look.light.noon.weight": 1000})
    renderer = StreetRenderer(config.program)
    shots = shots_of(renderer, renders.first_seeds(config, 6))
    with renders.open_peers(renderer, shots) as peers:
        for peer in peers.values():
            ours = renderer if peer.cuts_out else with_whole_cards(renderer)
            frames = [ours.render(shot.seeds) for shot in shots]
            pictures = [peer.draw(shot) for shot in shots]
            found = agreement(frames, pictures)
            assert found.same_scene and min(found.depth, found.instance) > 0.98, found
            assert not agreement(frames, pictures[::-1]).same_scene
            mirrored = [picture._replace(colour=picture.colour[:, ::-1]) for picture in pictures]
            assert not agreement(frames, mirrored).same_scene

            sunless = [shot._replace(lighting=shot.lighting.copy()) for shot in shots]
            for shot in sunless:
                shot.lighting["shadow_texel_m"] = 0
            assert any(
                peer.draw(s).colour.sum() != p.colour.sum()
                for s, p in zip(sunless, pictures, strict=True)
            )


@pytest.mark.slow
def test_peers_draw_our_scenes_with_shadows_and_the_check_can_fail():
    pytest.importorskip("moderngl")
    subprocess.run([sys.executable, __file__], check=True)  # MuJoCo picks its GL on import


def test_embree_finds_our_lidars_ranges():
    pytest.importorskip("embreex")
    sweeps = sweeps_of(3)
    assert sweeps.agreement > 0.9 and sweeps.embree().keys() == sweeps.ours().keys() == {"frame"}


def test_timing_the_stages_leaves_the_renderer_as_it_was():
    config = load_config("lab")
    timer, seeds = renders.StageTimer(config.program), renders.first_seeds(config, 3)
    before = {name: getattr(timer, name) for name in renders.STAGES}
    assert set(timer.lap(seeds)) == set(renders.STAGES)
    assert before.items() <= vars(timer).items()


def test_a_runs_cost_is_split_between_making_and_the_gate():
    lap = run_lap(load_config("lab", {"batch_size": 50}), 2)
    checks = [step for step in lap if step.startswith("clause ")] + ["read back", "replay"]
    assert sum(lap[step] for step in checks) <= lap["gate"]
    # No step counts twice. Rendering is left out, since the clock starts after the first frame.
    assert sum(lap[step] for step in ("gate", "digest", "encode", "sync")) < lap["frame"]
    assert lap["bytes"] > 0


def test_a_floor_counts_what_a_stage_reads_writes_and_works_out():
    config = load_config("lab")
    work = least_work(config, renders.first_seeds(config, 3))
    # Radiance in and an image out; and two blurs of radius 2, on three channels.
    assert work["sensor"] == pytest.approx([96 * 24 * (12 + 3), 96 * 24 * 3 * 2 * 7])
    assert work["render"] == pytest.approx(sum(work[stage] for stage in renders.STAGES))
    floors = floors_lap(work)
    assert floors["look"] / floors["digest"] == pytest.approx(work["look"][0] / work["digest"][0])


@pytest.mark.slow
def test_a_workers_memory_grows_with_its_frames():
    assert worker_mb("lab", 2, 1920, 1080) > worker_mb("lab", 2, 96, 24) + 1920 * 1080 * 10 / 1e6


def test_a_crowded_street_places_the_objects_asked_for():
    seeds = renders.first_seeds(load_config("street"), 4)
    assert 900 <= renders.things_placed(renders.crowded("street", 900, seeds), seeds) < 1000


def test_a_target_is_judged_by_its_median():
    spread = Spread.of([3, 5, 4.5])
    assert str(spread) == "4.50 (3.00 to 5.00)"
    assert Target("", spread, "x", at_least=4).met and not Target("", spread, "x", at_most=4).met


@pytest.mark.slow
def test_the_command_gives_ratios_of_its_own_times():
    program = [sys.executable, "-c", "from framegate.factory.cli import main; main()"]
    options = ["--only", "render", "--rounds", "1", "--frames", "8", "--json"]
    report = json.loads(subprocess.check_output([*program, "bench", "speed", *options]))
    times = {name: spread["median"] for name, spread in report["frame_ms"].items()}
    ratio = report["targets"][0]["measured"]["median"]
    assert ratio == pytest.approx(times["street MuJoCo"] / times["street"])
    assert report["notes"]["triangles in a street scene"] > 15_000


if __name__ == "__main__":
    check_peers()
