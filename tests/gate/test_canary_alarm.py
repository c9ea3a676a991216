import numpy as np
import pytest
from scipy import special

from framegate.gate.clause import Result
from framegate.gate.exam.samples import Samples
from framegate.gate.exam.settings import ExamSettings
from framegate.gate.exam.windows import WindowDetector
from framegate.gate.numeric.budget import SURPRISE
from framegate.gate.protocol.canary import SAMPLES, Alarm
from framegate.gate.protocol.frozen import Protocol, rejudge
from framegate.gate.protocol.rehearsal import detector_on_noise, faults_of
from framegate.gate.verdict import Verdict


def clean_runs(*shape):
    """With a long lower tail: a skew of -0.8, where `lab`'s readings have -0.4."""
    return special.expit(2.4 - np.random.default_rng(0).gamma(6, 0.03, shape))


@pytest.mark.parametrize("runs", [10, 30, 300])
@pytest.mark.parametrize("rate", [0.01, 0.001])
def test_the_alarm_keeps_its_declared_rate_and_resolution(runs, rate):
    baselines, later = clean_runs(300, runs), clean_runs(100_000, SAMPLES).max(axis=1)
    alarms = [Alarm(baseline.tolist(), rate) for baseline in baselines]
    rates = np.array([np.mean(later < alarm.threshold) for alarm in alarms])
    assert np.mean(rates <= rate) >= 0.97
    assert rate / 1000 < rates.mean() < rate
    assert np.mean([np.mean(later - a.resolution < a.threshold) for a in alarms]) >= 0.95


def test_the_verdict_turns_at_the_stated_threshold():
    alarm = Alarm(clean_runs(30).tolist(), 1e-3)
    low, high = alarm.threshold - 1e-4, alarm.threshold + 1e-4
    verdicts = [alarm.judge(pair).status for pair in ([low, low], [low, high], [high, 0.5])]
    assert verdicts == ["fail", "pass", "pass"]


def test_rejudging_gives_what_a_fresh_judgement_would():
    baseline = clean_runs(30).tolist()
    strict, lax = (Protocol(tolerances={"canary": rate, "noise": rate}) for rate in (1e-3, 1e-9))
    crashed = Result("noise", "frame", "fail", unit=SURPRISE, detail="could not be judged")
    verdict = Verdict.model_construct(results=[Alarm(baseline, 1e-3).judge([0.85] * 2), crashed])
    assert len(verdict.failures) == 2
    canary, noise = rejudge(verdict, strict, lax).results
    fresh = Alarm(baseline, 1e-9).judge([0.85] * 2)
    assert (canary.status, canary.limit, noise) == ("pass", pytest.approx(fresh.limit), crashed)


@pytest.mark.parametrize("leaks", [False, True])
def test_a_dry_run_reads_null_unless_it_is_graded_on_its_training_set(leaks):
    def samples(seed):
        features = np.random.default_rng(seed).random((600, 756), np.float32) / 4
        rows = np.arange(600)
        return Samples(features, rows < 200, np.ones((600, 4)), rows, np.ones(600))

    exam = samples(0 if leaks else 1)
    found = detector_on_noise(WindowDetector(ExamSettings()), samples(0), exam, exam.picture)
    assert [fault.split(":")[0] for fault in faults_of(found)] == ["non-null reading"] * leaks
