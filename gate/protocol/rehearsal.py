"""A protocol's dry run: what do its detector and its tolerances make of noise for labels?"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from xxhash import xxh3_64_intdigest

from framegate.gate.exam.rates import Curve, Scored
from framegate.gate.exam.samples import Detector, Samples
from framegate.gate.judge import Gate, Inspection
from framegate.gate.numeric.bootstrap import middle_95, resampled_weights
from framegate.gate.protocol.frozen import OnNoise
from framegate.renderer.data.stack import Stack
from framegate.renderer.frame import Array

WIDEST_INTERVAL = 0.2  # in AUC; it takes some 130 frames that are half full
LARGEST_PREDICTION = float(np.log(10_000))  # noise must not earn odds of 10,000 to 1

_NULL_SDS = 3.3  # a sound protocol's reading is further from 0.5 once in 1,000
_RESAMPLES = 500


def faults_of(found: OnNoise) -> list[str]:
    faults = []
    if abs(found.auc - 0.5) > _NULL_SDS * found.sd:
        faults.append(
            f"non-null reading: the AUC on noise is {found.auc:.3f} ± {found.sd:.3f}; has the "
            "detector seen the frames that it is graded on?"
        )
    if found.interval_width > WIDEST_INTERVAL:
        faults.append(
            f"wide interval: {found.interval_width:.3f} in AUC, over the limit of "
            f"{WIDEST_INTERVAL}; grade on more people"
        )
    if found.largest_prediction > LARGEST_PREDICTION:
        faults.append(
            f"oversized prediction: log odds of {found.largest_prediction:.1f} on noise, over the "
            f"limit of {LARGEST_PREDICTION:.1f}; lower the exam's inverse_penalty"
        )
    return faults


def detector_on_noise(
    detector: Detector, training: Samples, exam: Samples, scenes: Array
) -> OnNoise:
    """Train and grade as the exam would. `scenes` has an entry for each of the exam's pictures."""
    exam = _with_noise(exam)
    scores = detector.fit(_with_noise(training))(exam.features)
    curve = Curve(Scored(scores, exam.person, exam.picture))
    aucs = np.array([curve.rates(weights)[0] for weights in resampled_weights(scenes, _RESAMPLES)])
    return OnNoise(
        auc=curve.rates(np.ones(len(scenes)))[0],
        sd=np.nanstd(aucs),
        interval_width=np.ptp(middle_95(aucs)),
        largest_prediction=abs(scores).max(),
    )


def _with_noise(samples: Samples) -> Samples:
    """As many people as before, picked by a hash of the pixels: a repeat keeps its label."""
    noise = np.array([xxh3_64_intdigest(row.tobytes()) for row in samples.features], np.uint64)
    person = np.zeros(len(noise), bool)
    person[np.argsort(noise)[: samples.person.sum()]] = True
    boxes = samples.box[samples.person]
    return samples._replace(person=person, box=boxes[noise % np.uint64(len(boxes))])


def failing_clauses(gate: Gate, stacks: Iterable[Stack]) -> dict[str, float | None]:
    """Each with what it measured on the frames from 0 on, judged as one batch."""
    inspection, count = Inspection(gate), 0
    for stack in stacks:
        inspection.add(stack)
        count += len(stack)
    results = inspection.finish(0, count).results
    return {r.clause: r.measured for r in results if r.status == "fail"}


def with_wrong_labels(stacks: Sequence[Stack], of_a_scene: int) -> Iterator[Stack]:
    """Each frame with the image of another scene, and with any raw values that go with that."""
    pictures = {
        name: np.roll(np.concatenate([stack.maps[name] for stack in stacks]), of_a_scene, axis=0)
        for name in stacks[0].maps.keys() & {"image", "raw", "raw_rgb"}
    }
    for stack in stacks:
        others = {name: values[stack.numbers] for name, values in pictures.items()}
        yield replace(stack, maps=stack.maps | others)
