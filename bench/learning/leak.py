"""The sibling experiment: how much a random split flatters a model that can memorise scenes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, KFold
from sklearn.neighbors import NearestNeighbors

from framegate.factory.config.loading import Config
from framegate.factory.exam.rendered import fresh_pictures
from framegate.factory.run.plugins import Plugin, RendererSource
from framegate.factory.run.source import Beat, FrameSource, ignore_progress
from framegate.gate.errors import InputError
from framegate.gate.exam.grading import samples_of
from framegate.gate.exam.pictures import WINDOW_HEIGHT_PX, Picture
from framegate.gate.exam.settings import ExamSettings
from framegate.gate.exam.strips import StripDetector
from framegate.gate.provenance.splits import split_of
from framegate.renderer.frame import Array

NEIGHBOURS = (1, 3, 10, 30, 100)
LEARNERS = (*(f"{k}-NN" for k in NEIGHBOURS), "detector")
STUDY_LEAKS = dict(zip(LEARNERS, (0.173, 0.169, 0.147, 0.091, 0.040, 0.021), strict=True))
COPIED_SHARE = 0.3

_FOLDS = 5  # each is an 80/20 split

# The rows to train on, and the rows to test on.
Fold = tuple[Array, Array]


@dataclass
class Row:
    """One learner's AUC under each way to split, as a mean over folds and seeds."""

    learner: str
    random: float
    lineage: float  # framegate's own split
    group_k_fold: float  # scikit-learn's, which must agree with it
    copied: float  # by lineage, but with some test frames copied from training
    leak: float  # random - lineage
    leak_by_seed: list[float]
    leak_sd: float | None
    lineage_sd: float | None  # the noise that a leak must stand out from
    study_leak: float


@dataclass
class Leak:
    scenes: int
    siblings: int
    seeds: int
    seen_in_training: dict[str, float]  # by split: the share of test frames whose scene was
    rows: list[Row]


def measure_leak(
    config: Config, seeds: int, renderer: RendererSource = None, advance: Beat = ignore_progress
) -> Leak:
    """The config's `frames` and `siblings` give the size of each seed's run."""
    if config.camera.height >= WINDOW_HEIGHT_PX:
        raise InputError(f"the memorisers need frames under {WINDOW_HEIGHT_PX} rows, like lab's")
    plugin = Plugin(renderer)
    config = plugin.configure(config)
    source = FrameSource(plugin, config.program)
    trials = [
        _trial(fresh_pictures(source, config, f"leak {seed}", config.frames, advance), seed)
        for seed in range(seeds)
    ]
    rows = []
    for place, learner in enumerate(LEARNERS):
        by_seed = [
            {split: float(found[place]) for split, found in aucs.items()} for aucs, _ in trials
        ]
        leaks = [aucs["random"] - aucs["lineage"] for aucs in by_seed]
        rows.append(
            Row(
                learner,
                **_means(by_seed),
                leak=fmean(leaks),
                leak_by_seed=leaks,
                leak_sd=stdev(leaks) if seeds > 1 else None,
                lineage_sd=stdev(aucs["lineage"] for aucs in by_seed) if seeds > 1 else None,
                study_leak=STUDY_LEAKS[learner],
            )
        )
    seen = _means([seen for _, seen in trials])
    return Leak(config.frames // config.siblings, config.siblings, seeds, seen, rows)


def _means(trials: list[dict[str, float]]) -> dict[str, float]:
    return {split: fmean(trial[split] for trial in trials) for split in trials[0]}


def edge_profile(image: Array) -> Array:
    """What the memorisers see: for each column, the root of its summed edges, at unit length."""
    grey = image.mean(axis=2)
    profile = np.sqrt(abs(grey[:, 2:] - grey[:, :-2]).sum(axis=0))
    return np.asarray(profile / (np.linalg.norm(profile) or 1))


def folds_by_split(scenes: Array, seed: int) -> dict[str, list[Fold]]:
    fold = split_of(scenes, {str(number): 1 / _FOLDS for number in range(_FOLDS)})
    lineage = [(np.flatnonzero(fold != n), np.flatnonzero(fold == n)) for n in range(_FOLDS)]
    random = np.random.default_rng(seed)

    def with_copies(train: Array, test: Array) -> Fold:
        count = round(COPIED_SHARE * len(test))
        return train, np.r_[random.choice(train, count, False), random.permutation(test)[count:]]

    return {
        "random": list(KFold(_FOLDS, shuffle=True, random_state=seed).split(scenes)),
        "lineage": lineage,
        "group_k_fold": list(GroupKFold(_FOLDS).split(scenes, groups=scenes)),
        "copied": [with_copies(*fold) for fold in lineage],
    }


def _trial(pictures: Sequence[Picture], seed: int) -> tuple[dict[str, Array], dict[str, float]]:
    """By split: each learner's AUC, and the share of test frames whose scene was trained on."""
    detector = StripDetector(ExamSettings())
    samples = samples_of(pictures, detector.settings, training=True)
    scenes = np.array([pictures[at].scene for at in samples.picture], np.uint64)
    profiles = np.array([edge_profile(pictures[at].pixels()) for at in samples.picture])

    def aucs(train: Array, test: Array) -> list[float]:
        index = NearestNeighbors(n_neighbors=max(NEIGHBOURS)).fit(profiles[train])
        votes = samples.person[train][index.kneighbors(profiles[test], return_distance=False)]
        scores = [votes[:, :k].mean(axis=1) for k in NEIGHBOURS]
        scores.append(detector.fit(samples.take(train))(samples.features[test]))
        return [roc_auc_score(samples.person[test], score) for score in scores]

    def seen(folds: Iterable[Fold]) -> float:
        return fmean(np.isin(scenes[test], scenes[train]).mean() for train, test in folds)

    splits = folds_by_split(scenes, seed)
    return (
        {
            split: np.mean([aucs(*fold) for fold in folds], axis=0)
            for split, folds in splits.items()
        },
        {split: seen(folds) for split, folds in splits.items()},
    )
