"""A world, a lens, an output and a clause, each added as docs/architecture.md says."""

import json

import numpy as np
import pytest
from edited_source import python_with
from toy_runs import COMMAND

from framegate.factory import open_release

# Things in a ring round the origin, with the camera in the middle.
WORLD = [
    ("renderer/spec/worlds/ring.py", None, """
from framegate.renderer.spec.distributions import Distribution, Name, drawn
from framegate.renderer.spec.scene import Population, SceneSection

class RingPopulation(Population):
    bearing_deg: Distribution = drawn({"uniform": [-30, 30]}, -180, 180, "From x.")

class Scene(SceneSection):
    FIXTURES = ("hillside",)
    POPULATION = RingPopulation
    radius_m: Distribution = drawn(8, 1, 50, "Of the ring.")
    things: dict[Name, RingPopulation] = {"people": {"count": 5}}
"""),
    ("renderer/worlds/ring.py", None, """
from functools import partial
from framegate.renderer.numeric.jit import kernel
from framegate.renderer.numeric.vectors import apply, store_affine, store_vector, turned
from framegate.renderer.worlds.camera import mount
from framegate.renderer.worlds.layout import add_fixture, sized
from framegate.renderer.worlds.trying import next_try

@kernel
def _lay_out(terrain, draws, layout):
    camera = draws.camera[0]
    body = turned(camera["yaw_deg"], camera["pitch_deg"], camera["roll_deg"])
    mount(body, (0.0, 0.0, camera["height_m"] * 1.0), layout.world_from_camera)
    row = next_try(draws, layout)
    while row >= 0:
        thing = draws.things[row]
        turn = turned(thing["bearing_deg"], 0.0, 0.0)
        to_world = layout.proposals[row]["world_from_mesh"]
        store_affine(to_world, sized(turn, thing))
        store_vector(to_world[:, 3], apply(turn, (draws.scene[0]["radius_m"] * 1.0, 0.0, 0.0)))
        row = next_try(draws, layout)
    return add_fixture(layout, 0, terrain, turned(0.0, 0.0, 0.0))

def world(scene, library, packed):
    return partial(_lay_out, library.first_mesh["hillside"])
"""),
    ("gate/layout/worlds/ring.py", None, """
import numpy as np
from framegate.gate.layout.proposed import Fixture, Judgement
from framegate.gate.numeric.transforms import about, rotation, vectors

def ground(scene):
    return np.eye(3)

def judge(proposed):
    camera, turn = proposed.camera, about(2, proposed.things["bearing_deg"])
    due = turn[..., 0] * proposed.scene["radius_m"][proposed.frame, None]
    return Judgement(
        rotation(camera["yaw_deg"], camera["pitch_deg"], camera["roll_deg"]),
        vectors(0, 0, camera["height_m"]),
        np.zeros((len(camera["height_m"]), 2, 3)),
        [Fixture(proposed.meshes.first["hillside"], np.eye(3, 4))],
        turn,
        {"is off the ring": np.linalg.norm(proposed.world_from_mesh[..., 3] - due, axis=1)},
        np.zeros(len(turn)),
    )
"""),
]  # fmt: skip

# Fitzgibbon's division model of radial distortion.
LENS = [
    ("renderer/data/lens.py", '    "equirectangular": Family(', '    "division": Family(("k",), (1,), is_wide=False),'),
    ("renderer/numeric/projections.py", "_FORMULAS: ", """
@inline
def _division(k, x, y, z):
    share = 2 / (z + np.sqrt(z * z - 4 * k[0] * (x * x + y * y)))
    return x * share, y * share
"""),
    ("renderer/numeric/projections.py", '    "mei": _mei', '    "division": _division,'),
    ("gate/witness/formulas.py", "@step", 'MODELS += ("division",)'),
    ("gate/witness/formulas.py", "    if model == _MEI", """    if model == len(MODELS) - 1:
        share = 2 / (z + math.sqrt(z * z - 4 * k[0] * (x * x + y * y)))
        return x * share, y * share"""),
]  # fmt: skip

# Each pixel's height over z = 0.
OUTPUT = [
    ("renderer/data/outputs.py", '    "normal": Output(',
     '    "height_m": Output("float32", (), "zstd", "z", ("heights",), switch="heights"),'),
    ("renderer/labels/maps.py", "# Each output that has", """
@kernel
def _map_heights(view, _, height_m):
    for span in view.spans:
        if span["tag"] and not span["lane"]:
            plane, row = inverse_depth_of(view, int64(span["tag"]), int64(span["row"])), span["row"]
            for column in range(span["column"], span["column"] + span["length"]):
                sample = centre_of(view.screen, column, row)
                up = dot(vector(view.world_from_camera[2]), apply(affine(view.screen.to_camera), sample))
                height_m[row, column] = view.world_from_camera[2, 3] + up / at(plane, sample)
"""),
    ("renderer/labels/maps.py", '    "normal": _map', '    "height_m": _map_heights,'),
    ("gate/witness/pixels.py", "CLAUSES = (", """
def _heights(evidence):
    pixels = evidence.shared(probes_of).found
    up = evidence.world_from_camera[pixels["frame"], 2]
    rays = evidence.camera(0).rays(pixels["column"], pixels["row"])
    due = up[:, 3] + (up[:, :3] * rays).sum(axis=1) * pixels["depth_m"]
    off = abs(_stored(evidence, "height_m", pixels) - due) * (pixels["sure"] & (pixels["depth_m"] > 0))
    return Reading(worst_by_frame(off, pixels["frame"], len(evidence.stack))[0])

HEIGHTS = FrameClause("heights", "Heights are the scene's.", TRACED | {"height_m"}, Tolerance(1e-4, "m", "float32"), _heights)
"""),
    ("gate/witness/pixels.py", '    FrameClause(\n        "normals"', "    HEIGHTS,"),
]  # fmt: skip

CLAUSE = [
    ("gate/checks/not_white.py", None, """
from framegate.gate.clause import FrameClause, Reading, Tolerance

def _white(evidence):
    return Reading((evidence.stack.maps["image"] == 255).mean(axis=(1, 2, 3)))

NOT_WHITE = FrameClause("not-white", "Most values are not clipped.", frozenset({"image"}), Tolerance(0.9, "share", "a test"), _white)
"""),
    ("gate/clauses.py", "FOR_ALL_FRAMES: ", "from framegate.gate.checks import not_white"),
    ("gate/clauses.py", "    *(labels.LABEL", "    not_white.NOT_WHITE,"),
]  # fmt: skip

SMALL = {
    "width": 160,
    "height": 90,
    "fov_deg": 70,
    "lens": {"model": "division", "coefficients": [-0.3]},
}


@pytest.mark.slow
def test_all_four_generate_pass_replay_and_open_without_their_code(tmp_path):
    python = python_with(WORLD + LENS + OUTPUT + CLAUSE, tmp_path)
    labels = {"heights": True, "normals": True, "range_map": True}
    for name, config in {
        "ring": {"scene": {"world": "ring"}},
        "bent": {"extends": "street"},
    }.items():
        (tmp_path / "config.yaml").write_text(
            json.dumps(config | {"frames": 40, "camera": SMALL, "labels": labels})
        )
        made = python(*COMMAND[1:], "generate", "config.yaml", "--out", name, "--workers", "1")
        assert made.returncode == 0, made.stderr
        assert "Replayed all 40" in python(*COMMAND[1:], "verify", name, "--workers", "1").stdout

        frames = open_release(tmp_path / name)
        verdict = frames.release.batch(0).verdict()
        passed = {result.clause for result in verdict.results if result.status == "pass"}
        assert {"layout", "witness", "colour", "amodal", "heights", "not-white"} <= passed
        assert verdict.not_checked == []
        assert frames[0].camera.model.name == "division"
        assert frames[0].camera.coefficients.tolist() == [-0.3]
        assert np.ptp(frames[0].height_m) > 1
