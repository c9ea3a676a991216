import ast
import copy
import inspect

import numpy as np
import pytest

from framegate.bench.mutants import report, subject
from framegate.bench.mutants.mutations import (
    RENDERER,
    STAGES,
    USUAL_STAGES,
    draw_mutations,
    tokens_in,
)
from framegate.bench.mutants.reseeding import other_draws, other_noise
from framegate.bench.mutants.trials import run_mutants
from framegate.factory import load_config
from framegate.renderer import Seeds, StreetRenderer
from framegate.renderer.record import sheets

ARITHMETIC = {"exact", "lanes"}  # they stand in for the platform's, and are not mutated

SOURCE = '''
LIMIT = 3

def f(a: tuple[int, 2], b=4) -> "x":
    """Not 1 + 2, nor é."""
    a[0] += max(  # é - 5
        b, 0.5) < -b
'''.encode()


def test_each_kind_of_token_is_found_and_comments_and_annotations_are_not():
    found = [m for changes in tokens_in("", "", SOURCE) for m in changes]
    assert {(m.kind, m.old, m.new) for m in found} == {
        *(("index", "0", "1"), ("constant", "0.5", "1.0"), ("constant", "0.5", "0.25")),
        *(("operator", "+", "-"), ("operator", "-", "+"), ("operator", "max", "min")),
        *(("comparison", "<", ">"), ("comparison", "<", "<=")),
    }
    assert "a[0] [+ => -]= max(  # é - 5" in [m.shown_in(SOURCE) for m in found]


def test_mutants_are_seeded_distinct_and_valid_python():
    drawn = draw_mutations(1, 200, USUAL_STAGES)
    assert drawn[:50] == draw_mutations(1, 50, USUAL_STAGES) != draw_mutations(2, 50, USUAL_STAGES)
    assert len({(m.file, m.offset) for m in drawn}) == 200
    for mutation in drawn:
        source = (RENDERER / mutation.file).read_bytes()
        assert source[mutation.offset :].startswith(mutation.old.encode())
        assert ast.parse(mutation.applied_to(source)) and mutation.old != mutation.new


def test_every_compiled_function_is_in_a_stage_and_in_some_kernels_fingerprint():
    reached = set()
    for kernel in subject.renderer_kernels().values():
        subject.fingerprint(kernel, reached)
    files = {name for names in STAGES.values() for name in names}
    assert {inspect.getmodulename(inspect.getfile(f)) for f in reached} - ARITHMETIC <= files
    names = {function.__name__ for function in reached}
    for file in files:
        for node in ast.parse((RENDERER / f"{file}.py").read_bytes()).body:
            if isinstance(node, ast.FunctionDef):
                marks = {ast.unparse(decorator) for decorator in node.decorator_list}
                assert node.name in names or not marks & {"kernel", "step", "inline"}, node.name


def test_only_new_noise_of_the_same_kind_counts_as_reseeded():
    sound, fresh = np.random.default_rng(0).normal(0, 3, (2, 16, 48, 64, 3)).round()
    assert other_noise(sound, fresh) and other_noise(sound, -sound)
    assert not other_noise(sound, sound + (fresh > 8))
    assert not other_noise(sound, 1.03 * fresh)
    for axis in range(4):
        assert not other_noise(sound, np.broadcast_to(fresh.take([0], axis), fresh.shape))


def test_only_new_draws_of_the_same_laws_count_as_reseeded():
    program = load_config("lab").program
    renderer, tables = StreetRenderer(program), sheets(program)
    sound, fresh = (
        [renderer.render(Seeds(n, n, n)) for n in range(first, first + 256)] for first in (0, 1000)
    )

    def altered(frames, change):
        frames = copy.deepcopy(frames)
        for frame in frames:
            frame.record["camera"]["yaw_deg"] = change(frame.record["camera"])
        return frames

    assert other_draws(sound, fresh, tables)
    assert not other_draws(sound, sound, tables)
    assert not other_draws(sound, altered(sound, lambda row: row["yaw_deg"] + 0.01), tables)
    assert not other_draws(sound, altered(fresh, lambda row: row["yaw_deg"] / 2), tables)
    assert not other_draws(sound, altered(fresh, lambda row: row["roll_deg"] / 0.3), tables)


def mutation_in(file, function, new_body):
    """One that puts a statement at the start of a function, whatever that holds today."""
    source = (RENDERER / file).read_bytes()
    node = next(n for n in ast.walk(ast.parse(source)) if getattr(n, "name", "") == function)
    first = next(m for (m, *_) in tokens_in("draws", file, source) if m.function == function)
    line = node.body[0].lineno
    offset = sum(map(len, source.splitlines(True)[: line - 1])) + node.body[0].col_offset
    return first._replace(line=line, offset=offset, old="", new=f"{new_body}; ")


@pytest.mark.slow
def test_each_fate_is_told_and_no_mutant_gets_into_the_cache():
    fates = {
        "unchanged": mutation_in("sensor.py", "_grey_levels", "gamma += 0"),
        "crashed": mutation_in("sensor.py", "_grey_levels", "gamma /= 0"),
        "caught": mutation_in("sensor.py", "_set_taps", "sd /= 2"),
        "survived": mutation_in("sensor.py", "_grey_levels", "gamma *= 1.00002"),
        "reseeded": mutation_in("streams.py", "bits_at", "stream += np.uint64(1)"),
    }
    # Were a mutant's kernel cached under the sound source's key, the last would load it.
    trials = list(run_mutants([*fates.values(), fates["unchanged"]], "lab", 256, workers=1))
    assert [trial.fate for trial in trials] == [*fates, "unchanged"]
    assert "ZeroDivisionError" in trials[1].error
    assert trials[3].effect["image"].largest == 1
    assert report.tally(trials)["all"]["score"] == 0.5
    assert "1.00002" in report.as_text(trials).partition("Survivors")[2]
