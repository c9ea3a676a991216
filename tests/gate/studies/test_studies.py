import numpy as np
import pytest
from scipy import stats

from framegate.gate.errors import InputError
from framegate.gate.studies.dry_run import dry_run
from framegate.gate.studies.persistence import persistence
from framegate.gate.studies.referee import referee
from framegate.gate.studies.sampling import NOMINAL_RATE


def instruments(seed, tracks, rows=600, groups=20):
    """Three readings with independent errors, and a leftover that shares a level in each group."""
    random = np.random.default_rng(seed)
    group = random.integers(groups, size=rows)
    truth = random.random(rows)
    first, second, third = truth + random.normal(0, [[0.1], [0.1], [0.05]], (3, rows))
    cause = {
        "nothing": 0,
        "disagreement": abs(first - second),
        "first": abs(first - third),
        "second": abs(second - third),
        "referee": 2 * abs(third - truth),
    }[tracks]
    leftover = cause + random.normal(0, 0.05, rows) + random.normal(0, 0.03, groups)[group]
    return first, second, third, leftover, group


def two_passes(seed, bend, shared, rows=400):
    random = np.random.default_rng(seed)
    x = random.uniform(-1, 1, (rows, 2))
    level = x[:, 0] + bend * (np.sin(3 * x[:, 0]) + x[:, 0] * x[:, 1])
    noise = random.normal(0, 0.2 + 0.2 * abs(x[:, 1]), (2, rows))
    return *(level + shared * random.standard_normal(rows) + noise), x


def skewed_cover(seed, rows=1000):
    random = np.random.default_rng(seed)
    cover = np.r_[0.19, 0.1995, random.beta(7, 2, rows - 2)]
    return cover, np.arange(rows) % 8, random.standard_normal(rows)


@pytest.mark.parametrize(
    ("tracks", "reading"),
    [("disagreement", "neither"), ("first", "first"), ("second", "second"), ("referee", "both")],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_the_referee_study_blames_the_right_instrument(tracks, reading, sign):
    *readings, leftover, group = instruments(1, tracks, rows=2000)
    assert referee(*readings, sign * leftover, group).controlled.reading == reading


def test_without_the_control_disagreement_alone_blames_both():
    assert referee(*instruments(1, "disagreement")).uncontrolled.reading == "both"


def test_repeated_rows_narrow_the_interval_only_if_their_groups_are_hidden():
    *columns, _ = instruments(2, "nothing", rows=200)
    repeated, group = np.repeat(columns, 9, axis=1), np.repeat(np.arange(200), 9)
    once, grouped, hidden = (
        np.ptp(study.controlled.first_interval)
        for study in (referee(*columns), referee(*repeated, group), referee(*repeated))
    )
    assert grouped == pytest.approx(once, rel=0.05)
    assert hidden == pytest.approx(once / 3, rel=0.2)


@pytest.mark.parametrize(
    ("bend", "shared", "reading"), [(0, 0, "none"), (1, 0, "misfit"), (1, 0.3, "persistent")]
)
def test_persistence_tells_misfit_from_a_shared_cause(bend, shared, reading):
    study = persistence(*two_passes(1, bend, shared, rows=3000))
    assert study.reading == reading
    assert study.flexible.covariance == pytest.approx(shared**2, abs=0.015)
    if not shared:
        assert study.misfit_alone == pytest.approx(study.linear.correlation, abs=0.04)


def test_a_dry_run_finds_knots_that_the_data_hardly_reaches():
    cover, group, _ = skewed_cover(0)
    faults = dry_run(cover, group, knots="fixed").faults
    assert [fault.split(":")[0] for fault in faults] == ["wide interval", "oversized prediction"]
    assert dry_run(cover, group).faults == []


def test_a_dry_run_finds_an_outcome_that_leaked_into_the_inputs():
    cover, group, outcome = skewed_cover(0)
    (fault,) = dry_run(np.column_stack([cover, outcome + cover]), group, outcome).faults[:1]
    assert fault.startswith("non-null reading")


def test_an_inputs_unit_does_not_change_a_dry_run():
    cover, group, outcome = skewed_cover(0)
    inputs = np.column_stack([cover, cover > 0.8])
    assert dry_run(inputs * 1e-6, group, outcome).r2 == pytest.approx(
        dry_run(inputs, group, outcome).r2
    )


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (lambda a, b: persistence(a[:10], b[:10], a[:10]), "30 rows"),
        (lambda a, b: persistence(a, b, a[:50]), "same number of rows"),
        (lambda a, b: persistence(a, b, a), "explain a pass exactly"),
        (lambda a, b: persistence(a, b, a * 0), "same in every row"),
        (lambda a, b: persistence(a, b * np.inf, a), "second holds a value"),
        (lambda a, b: referee(a, b, a, a * b), "nothing is left"),
        (lambda a, b: dry_run(a, a > 0.5), "3 groups"),
    ],
)
def test_a_study_that_cannot_answer_says_why(study, message):
    with pytest.raises(InputError, match=message):
        study(*np.random.default_rng(0).random((2, 100)))


NULLS = {
    "referee, disagreement": lambda seed: (
        referee(*instruments(seed, "disagreement")).controlled.reading != "neither"
    ),
    "referee, nothing": lambda seed: (
        referee(*instruments(seed, "nothing")).controlled.reading != "neither"
    ),
    "persistence, misfit": lambda seed: persistence(*two_passes(seed, 1, 0)).reading != "misfit",
    "persistence, nothing": lambda seed: persistence(*two_passes(seed, 0, 0)).reading != "none",
    "dry run": lambda seed: bool(dry_run(*skewed_cover(seed)).faults),
}


@pytest.mark.slow
@pytest.mark.parametrize("null", NULLS)
def test_wrong_readings_stay_at_their_nominal_rate(null):
    wrong = sum(NULLS[null](seed) for seed in range(200))
    print(f"{null}: {wrong} wrong readings in 200")
    assert wrong <= stats.binom.isf(0.01, 200, NOMINAL_RATE)
