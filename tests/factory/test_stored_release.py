from pathlib import Path

import pytest
from stored_values import read_values, values_of

STORED = sorted(path.parent for path in Path(__file__).parent.glob("stored/*/*/run.json"))


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.name)
def test_every_value_reads_back_the_same(folder):
    assert read_values(folder.with_suffix(".txt")).items() <= values_of(folder).items()
