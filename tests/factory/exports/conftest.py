import functools

import pytest

from framegate.factory import export, open_release


@pytest.fixture(scope="session")
def exported(tilted_street, tmp_path_factory):
    """The street in a format, with default options. Copy it to change it."""

    @functools.cache
    def folder_of(format):
        folder = tmp_path_factory.mktemp("exports") / format
        export(tilted_street, format, folder)
        return folder

    return folder_of


@pytest.fixture(scope="session")
def train(tilted_street):
    """The street's training frames by their numbers."""
    frames = open_release(tilted_street, "train")
    return dict(zip(frames.manifest["frame"].to_pylist(), frames, strict=True))
