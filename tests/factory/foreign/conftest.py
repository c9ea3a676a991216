import json
import sys

import pytest

from framegate.factory.cli import main
from framegate.factory.foreign.check import check_folder


def _checked(path, **options):
    found = check_folder(path, **{"workers": 1} | options)
    found.results = {result.clause: result for result in found.verdict.results}
    found.failed = {result.clause: result.detail for result in found.verdict.failures}
    found.passed = {name for name, result in found.results.items() if result.status == "pass"}
    return found


@pytest.fixture
def checked():
    """Checks a folder or a layout's file, and gives the results by clause."""
    return _checked


@pytest.fixture
def check(tmp_path):
    """Checks the test's folder by a layout."""

    def run(layout, **options):
        path = tmp_path / "layout.yaml"
        path.write_text(layout if isinstance(layout, str) else json.dumps(layout))
        return _checked(path, **options)

    return run


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["framegate", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    return run
