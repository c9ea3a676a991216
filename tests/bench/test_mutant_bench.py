import ast
import copy

import numpy as np
import pytest

from framegate.bench.mutants import report, subject
from framegate.bench.mutants.mutations import RENDERER, STAGES, draw_mutations, files_of, tokens_in
from framegate.bench.mutants.reseeding import other_draws, other_noise
from framegate.bench.mutants.trials import run_mutants
from framegate.factory import load_config
from framegate.renderer import Seeds, StreetRenderer
from framegate.renderer.record import sheets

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
        *(("constant", n, str(int(n) + step)) for n in "34" for step in (1, -1)),
    }
    assert "a[0] [+ => -]= max(  # é - 5" in [m.shown_in(SOURCE) for m in found]


def test_mutants_are_seeded_distinct_and_valid_python():
    drawn = draw_mutations(1, 200, [*STAGES])
    assert drawn[:50] == draw_mutations(1, 50, [*STAGES]) != draw_mutations(2, 50, [*STAGES])
    assert len({(m.file, m.offset) for m in drawn}) == 200
    for mutation in drawn:
        source = (RENDERER / mutation.file).read_bytes()
        assert source[mutation.offset :].startswith(mutation.old.encode())
        assert ast.parse(mutation.applied_to(source)) and mutation.old != mutation.new


def test_every_file_of_the_renderer_is_in_one_stage():
    files = sorted(RENDERER / file for stage in STAGES for file in files_of(stage))
    assert files == sorted(RENDERER.rglob("*.py"))
    assert all(draw_mutations(0, 1, [stage]) for stage in STAGES)


def test_every_compiled_function_is_in_some_kernels_fingerprint():
    reached = set()
    for kernel in subject.kernels().values():
        subject.fingerprint(kernel, reached)
    names = {function.__name__ for function in reached}
    for path in RENDERER.rglob("*.py"):
        for node in ast.parse(path.read_bytes()).body:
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
        "unchanged": mutation_in("sensor/stage.py", "_grey_levels", "gamma += 0"),
        "crashed": mutation_in("sensor/stage.py", "_grey_levels", "gamma /= 0"),
        "caught": mutation_in("sensor/optics.py", "set_taps", "sd /= 2"),
        "survived": mutation_in("sensor/stage.py", "_grey_levels", "gamma *= 1.00002"),
        "reseeded": mutation_in("numeric/streams.py", "bits_at", "stream += np.uint64(1)"),
    }
    # Were a mutant's kernel cached under the sound source's key, the last would load it.
    trials = list(run_mutants([*fates.values(), fates["unchanged"]], "lab", 256, workers=1))
    assert [trial.fate for trial in trials] == [*fates, "unchanged"]
    assert "ZeroDivisionError" in trials[1].error
    assert trials[3].effect["image"].largest == 1
    assert report.tally(trials)["all"]["score"] == 0.5
    assert "1.00002" in report.as_text(trials).partition("Survivors")[2]
