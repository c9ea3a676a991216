"""The least time that each stage could take, by its memory traffic or by its arithmetic.

Only work that no way of doing the stage could spare is counted: each byte once, and no overdraw.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from math import ceil
from time import process_time

import numpy as np
from threadpoolctl import threadpool_limits

from framegate.bench.speed.renders import STAGES, Lap
from framegate.factory.config.loading import Config
from framegate.renderer import Seeds, StreetRenderer
from framegate.renderer.data.outputs import OUTPUTS
from framegate.renderer.frame import Array
from framegate.renderer.shading.shadows import CASCADES
from framegate.renderer.spec.constants import BLUR_REACH_SD

Work = dict[str, Array]  # by stage: bytes read or written, and float operations

_ID, _TEXEL, _RADIANCE, _TRIANGLE = 4, 4, 12, 36  # in bytes, with float32 colours and corners
_PLANE, _BILINEAR, _PROJECTED_TRIANGLE = 4, 9, 54  # in operations
_A_SAMPLE = 4 * _PLANE  # three edges and the depth
_A_POINT = 6 * _PLANE + 5 * _BILINEAR  # depth, u, v and normal; a texel's RGBA, and the shadow
_MATRIX_SIDE, _REPEATS = 512, 20


def _work_of(renderer: StreetRenderer, seeds: Seeds) -> dict[str, tuple[int, int]]:
    frame, camera = renderer.render(seeds), renderer.program.camera
    assert frame.record is not None and frame.image is not None and frame.objects is not None
    spans = renderer.visibility(renderer.scene(np.uint64(seeds.scene))).spans
    pixels, seen = camera.width * camera.height, len(np.unique(spans["tag"]))
    samples, points = pixels * camera.samples, int(spans["length"][spans["tag"] > 0].sum())
    record = sum(table.nbytes for table in frame.record.values())
    look = sum(frame.record[name].nbytes for name in ("look", "light", "paints"))
    maps = sum(values.nbytes for name in OUTPUTS if (values := getattr(frame, name)) is not None)
    has_sun = bool(frame.record["light"]["sun"][0])
    texels = has_sun * CASCADES * renderer.program.look.shadow_texels**2
    a_blur = 3 * ceil(BLUR_REACH_SD * frame.record["sensor"]["blur_px"][0]) + 1
    return {
        "scene": (record - look, 0),
        "look": (look, 0),
        "visibility": (
            seen * _TRIANGLE + samples * _ID,
            seen * _PROJECTED_TRIANGLE + samples * _A_SAMPLE,
        ),
        "shadows": (texels * _TEXEL, 0),
        "shading": (samples * _ID + points * _TEXEL + pixels * _RADIANCE, points * _A_POINT),
        "sensor": (pixels * _RADIANCE + frame.image.nbytes, frame.image.size * 2 * a_blur),
        "labels": (pixels * _ID + maps - frame.image.nbytes, pixels * _PLANE),
        "frame": (record + maps + frame.objects.nbytes, 0),
    }


def least_work(config: Config, seeds: Sequence[Seeds]) -> Work:
    """By stage and by step of a run, for an average frame."""
    renderer, work = StreetRenderer(config.program), defaultdict[str, Array](lambda: np.zeros(2))
    for each in seeds:
        for stage, counts in _work_of(renderer, each).items():
            work[stage] += np.divide(counts, len(seeds))
    frame, render = work.pop("frame"), np.sum([work[stage] for stage in STAGES], axis=0)
    replay = render * min(config.gate.replay_rows / config.batch_size, 1)
    gate = replay + 3 * frame  # reading back, integrity, and one pass for all the clauses
    once_over = dict.fromkeys(("digest", "encode", "read back", "integrity"), frame)
    return work | once_over | {"render": render, "replay": replay, "gate": gate}


def _ms_for(job: Callable[[], object]) -> float:
    job()
    started = process_time()
    for _ in range(_REPEATS):
        job()
    return 1000 * (process_time() - started) / _REPEATS


def floors_lap(work: Work) -> Lap:
    """Bytes go at the rate of a copy as large as a frame's rendering, and operations at half that
    of a float32 matrix product: it fuses each multiply and add, which exact arithmetic may not."""
    source, target = np.ones((2, int(work["render"][0]) // 2), np.uint8)
    a_byte = _ms_for(lambda: np.copyto(target, source)) / (2 * source.nbytes)
    a, b, product = np.ones((3, _MATRIX_SIDE, _MATRIX_SIDE), np.float32)
    with threadpool_limits(1):
        an_operation = _ms_for(lambda: np.matmul(a, b, out=product)) / _MATRIX_SIDE**3
    return {step: float(max(counts * (a_byte, an_operation))) for step, counts in work.items()}
