"""Other people's files."""

import os
import subprocess
import sys

import numpy as np
import pytest
from model_files import REFUSED, Loaded, samples, shared_models
from numpy.testing import assert_allclose

from framegate.factory import generate, load_config, open_release
from framegate.renderer.classes import KEYPOINTS
from framegate.renderer.data.library import CUT_OUT


@pytest.fixture(scope="module")
def awkward(test_data):
    return lambda name, **keys: Loaded(test_data / "assets/awkward" / name, **keys)


@pytest.mark.parametrize(("name", "says"), REFUSED.items())
def test_what_cannot_be_read_is_refused_with_its_cause(awkward, name, says):
    with pytest.raises(ValueError, match=says):
        awkward(name)


@pytest.mark.parametrize(
    ("name", "colour"),
    [
        ("factor_half.gltf", (0.5, 0.5, 0.5)),
        ("vc_float_half.gltf", (0.5, 0.5, 0.5)),
        ("vc_with_material.gltf", (0.8, 0.05, 0.05)),
        ("tex16grey.gltf", (0.216, 0.216, 0.216)),
    ],
)
def test_plain_colours(awkward, name, colour):
    assert_allclose(awkward(name).colour(0.5, 0.5), colour, atol=0.01)


def test_texture_names_options_and_transforms(awkward):
    plain = awkward("uri_space.gltf")
    assert_allclose(awkward("textransform.gltf").corners("uv"), plain.corners("uv") / 4 + 0.5)
    assert_allclose(
        awkward("mapopt.obj").corners("uv"), awkward("backslash.obj").corners("uv") * 2 - (0, 1)
    )
    assert len(plain.textures) == len(awkward("backslash.obj").textures) == 1


def test_shapes(awkward):
    assert_allclose(awkward("skinned.gltf").sizes, [(0.5, 1.8, 0.3)], atol=1e-5)
    assert (awkward("cut_out_fence.glb").triangles()["see_through"] == CUT_OUT).all()
    flat = awkward("nonormal.gltf")
    assert_allclose(np.cross(flat.corners("normal"), flat.areas()[:, None]), 0, atol=1e-6)
    assert len(awkward("scanned_colours.glb").materials) == 1


def test_the_thin_lamp_has_its_pole_at_every_level(awkward):
    lamp = awkward("thin_lamp.glb", height_m=6)
    areas = [
        lamp.areas(level=level)[lamp.corners(level=level)[..., 1].min(axis=1) < 3]
        .clip(0)
        .sum(axis=0)
        for level in range(3)
    ]
    assert lamp.meshes["triangle_count"][0, 2] < 400
    assert (np.array(areas) > 0.7 * areas[0])[:, [0, 2]].all()


def test_the_knight_lies_down_and_walks_unarmed(test_data):
    knight = Loaded(
        test_data / "assets/kaykit_people/Knight.glb",
        height_m=1.8,
        omit=["*Shield", "*Sword*"],
        animations=["Lie_Idle", "Walking_A"],
        poses=2,
    )
    assert (knight.sizes[:2, 1] < 1.6).all()
    assert_allclose(knight.sizes[2:, 1], 1.8, atol=0.1)
    points = dict(zip(KEYPOINTS, knight.meshes["keypoints"][2:].swapaxes(0, 1), strict=True))
    strides = (points["left_ankle"] - points["right_ankle"])[:, 0]
    assert strides[0] * strides[1] < 0
    assert (points["left_hip"][:, 1] > points["right_hip"][:, 1]).all()
    assert (points["nose"][:, 2] > points["left_shoulder"][:, 2]).all()


@pytest.mark.slow
def test_every_valid_model_passes_the_gate_near_and_far(tmp_path, test_data):
    files = shared_models(test_data)
    assets = {f"m{n}": {"file": str(f), "label": "car", "height_m": 1} for n, f in enumerate(files)}
    assets["walker"] = {"file": str(files[-1]), "label": "person", "height_m": 1.7}
    assets["walker"] |= {"animations": ["Walking_A"], "poses": 4, "recolour": {"*": "top"}}
    turned = {"heading_deg": {"uniform": [-180, 180]}}
    things = {"mine": {"count": 60, "model": {"choice": dict.fromkeys(assets, 1)}} | turned}
    settings = {"scene.things": {}, "scene.things.mine": things["mine"], "scene.assets": assets}
    generate(load_config("yard", settings, frames=48), tmp_path / "out", workers=1)
    release = open_release(tmp_path / "out")
    assert sum(len(frame.objects) for frame in release) > 10 * len(assets)


DIGESTS = """
import sys
from pathlib import Path
from framegate.factory.assets.variants import import_asset
from framegate.renderer.data.archives import digest_of
from framegate.renderer.spec.assets import Asset
for file in sys.argv[1:]:
    posed = {"animations": ["Running_A"], "poses": 2} if "Knight" in file else {}
    print(digest_of(import_asset(Asset(file=file, label="car", height_m=2, **posed), Path()).model))
"""


@pytest.mark.slow
def test_a_cpu_without_avx_or_fma_imports_the_same_bits(tmp_path, test_data):
    files = [
        *shared_models(test_data),
        *(g.save(tmp_path / f"{n}.glb") for n, g in samples().items()),
    ]
    plain = {
        "NUMBA_CPU_NAME": "generic",
        "NPY_DISABLE_CPU_FEATURES": " ".join(
            np.show_config("dicts")["SIMD Extensions"].get("found", [])
        ),
        "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX,-AVX2,-AVX512F,-FMA,-FMA4",
        "JSIMD_FORCENONE": "1",
    }
    command = [sys.executable, "-c", DIGESTS, *files]
    here, there = (subprocess.check_output(command, env=os.environ | more) for more in ({}, plain))
    assert here == there
    assert len(here.split()) == len(files)
