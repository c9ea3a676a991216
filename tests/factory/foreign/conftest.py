import json

import pytest

from framegate.factory.foreign.check import check_folder


@pytest.fixture
def check(tmp_path):
    """Checks the test's folder by a layout, and gives the results by clause."""

    def run(layout, **options):
        path = tmp_path / "layout.yaml"
        path.write_text(layout if isinstance(layout, str) else json.dumps(layout))
        found = check_folder(path, **{"workers": 1} | options)
        found.results = {result.clause: result for result in found.verdict.results}
        found.failed = {result.clause: result.detail for result in found.verdict.failures}
        return found

    return run
