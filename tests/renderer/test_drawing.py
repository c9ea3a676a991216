import numpy as np
import pytest
from scipy import stats

from framegate.factory import load_config
from framegate.renderer import Seeds, StreetRenderer
from framegate.renderer.numeric.draws import Sampler
from framegate.renderer.record import DrawTable
from framegate.renderer.spec.distributions import Distribution

LAWS = [
    ({"uniform": [-2, 5]}, stats.uniform(-2, 7)),
    ({"log_uniform": [0.01, 30]}, stats.loguniform(0.01, 30)),
    ({"normal": [3, 2]}, stats.norm(3, 2)),
    ({"normal": [0, 1], "within": [0.5, 4]}, stats.truncnorm(0.5, 4)),
    ({"poisson": 0.7}, stats.poisson(0.7)),
    ({"poisson": 480}, stats.poisson(480)),
    ({"chance": 0.3}, stats.bernoulli(0.3)),
    ({"choice": {1: 2, 4: 0, 10: 6}}, stats.rv_discrete(values=([1, 10], [0.25, 0.75]))),
]


@pytest.mark.parametrize(("written", "law"), LAWS)
def test_each_sampler_passes_a_chi_square_test(written, law):
    table = DrawTable("scene", {"group": {"x": Distribution.model_validate(written)}}, ("x",), {})
    members = np.zeros((40_000, 3), np.int64)
    members[:, 2] = np.arange(len(members))
    drawn = Sampler(table).rows(np.uint64(1), members)["x"]
    cuts = np.unique(law.ppf(np.linspace(0.02, 0.98, 25)))
    cuts = cuts[law.cdf(cuts) < 1]
    observed = np.bincount(np.searchsorted(cuts, drawn), minlength=len(cuts) + 1)
    expected = np.diff([0, *law.cdf(cuts), 1]) * len(drawn)
    assert stats.chisquare(observed, expected).pvalue > 0.01 / len(LAWS)


@pytest.mark.parametrize("written", [written for written, _ in LAWS] + [2.5, "brick"])
def test_a_distribution_survives_json(written):
    law = Distribution.model_validate(written)
    assert Distribution.model_validate_json(law.model_dump_json()) == law


def record_of(overrides=(), seeds=(1, 2, 3)):
    return StreetRenderer(load_config("lab", overrides).program).render(Seeds(*seeds)).record


def test_a_new_population_shifts_no_other_draw():
    before = record_of()
    after = record_of(["scene.things.a_bin={model: bin, along_m: 300}"])
    columns = list(before["things"].dtype.names[1:])
    assert after["things"][columns][1:].tolist() == before["things"][columns].tolist()
    assert set(before["paints"]["value"]) <= set(after["paints"]["value"])


def test_each_seed_moves_only_its_own_stage():
    base = record_of()
    for stage, seeds in {"things": (9, 2, 3), "light": (1, 9, 3), "sensor": (1, 2, 9)}.items():
        other = record_of(seeds=seeds)
        moved = {
            n for n in ("things", "light", "sensor") if base[n].tobytes() != other[n].tobytes()
        }
        assert moved == {stage}
