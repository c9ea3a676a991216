"""The same seeds give the same bits, whatever the CPU, the order or the state of the cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from framegate.factory import load_config
from framegate.renderer import Seeds, StreetRenderer
from framegate.renderer.numeric import jit

DIGEST = """
import hashlib
from framegate.factory import load_config
from framegate.renderer import Seeds, StreetRenderer
from framegate.renderer.data.outputs import OUTPUTS

labels = {"labels.normals": True, "labels.range_map": True}
small, digest = {"camera.width": 320, "camera.height": 180} | labels, hashlib.sha256()
runs = [("street", small, 24), ("yard", small, 12), ("dashcam", labels, 6), ("fisheye", small, 6)]
for model, coefficients in {"mei": [1.2, -0.1, 0.05, 0.001, 0], "equirectangular": []}.items():
    runs.append(("lab", {"camera.lens": {"model": model, "coefficients": coefficients}}, 4))
for name, settings, frames in runs:
    renderer = StreetRenderer(load_config(name, settings).program)
    for frame in (renderer.render(Seeds(seed, seed, seed)) for seed in range(frames)):
        arrays = [*(getattr(frame, n) for n in OUTPUTS), frame.objects, *frame.record.values()]
        for array in (*arrays, *frame.camera.matrices().values()):
            digest.update(b"" if array is None else array.tobytes())
print(digest.hexdigest())
"""


def run(script, **environment):
    command, variables = [sys.executable, "-c", script], os.environ | environment
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
def test_a_cpu_without_avx_or_fma_makes_the_same_frames(tmp_path):
    """With a cache of its own, so that it builds the meshes and textures too."""
    extensions = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    plain = {
        "FRAMEGATE_CACHE": str(tmp_path),
        "NUMBA_CPU_NAME": "generic",
        "NPY_DISABLE_CPU_FEATURES": " ".join(extensions),
        "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX,-AVX2,-AVX512F,-FMA,-FMA4",
        "OPENBLAS_CORETYPE": "Nehalem",
        "JSIMD_FORCENONE": "1",
    }
    assert run(DIGEST, **plain) == run(DIGEST)


def test_a_frame_does_not_depend_on_those_before_it():
    program = load_config("street", ["camera.width=160", "camera.height=90"]).program
    forwards, backwards = StreetRenderer(program), StreetRenderer(program)
    ones = [forwards.render(Seeds(n, n, n)) for n in range(12)]
    others = [backwards.render(Seeds(n, n, n)) for n in reversed(range(12))]
    for one, other in zip(ones, reversed(others), strict=True):
        assert one.image.tobytes() == other.image.tobytes()
        assert one.objects.tobytes() == other.objects.tobytes()
        assert all(
            one.record[name].tobytes() == other.record[name].tobytes() for name in one.record
        )


DRAW = """
import numpy as np
from framegate.renderer import Program
from framegate.renderer.numeric.draws import Sampler, _draw
from framegate.renderer.record import sheets

drawn = Sampler(sheets(Program())["things"]).one_of_each(np.uint64(1))
print(drawn["variant"], bool(_draw.stats.cache_hits))
"""


@pytest.mark.slow
def test_editing_a_callee_in_another_file_takes_effect_with_a_warm_cache(tmp_path):
    source = tmp_path / "framegate" / "renderer"
    shutil.copytree(Path(jit.__file__).parents[1], source)
    elsewhere = {"PYTHONPATH": str(tmp_path), "FRAMEGATE_CACHE": str(tmp_path / "cache")}
    cold, warm = run(DRAW, **elsewhere), run(DRAW, **elsewhere)
    assert warm == cold.replace("False", "True") != cold

    streams = source / "numeric/streams.py"
    streams.write_text(streams.read_text().replace("np.uint64(27)", "np.uint64(26) + np.uint64(0)"))
    edited = run(DRAW, **elsewhere)
    assert "False" in edited
    assert edited != cold
