import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def test_data():
    """Photographs, foreign frames, assets and tables that the project does not hold."""
    folder = os.environ.get("FRAMEGATE_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set FRAMEGATE_TEST_DATA to the folder of outside test data")
    return Path(folder).resolve()
