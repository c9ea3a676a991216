from functools import partial

import pytest
from toy_runs import run_cli


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs a command in `tmp_path`, and gives its exit status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    return partial(run_cli, monkeypatch, capsys)
