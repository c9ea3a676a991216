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


@pytest.fixture(scope="session")
def driven(short_drive, tmp_path_factory):
    """The drive in a format, with default options. Copy it to change it."""

    @functools.cache
    def folder_of(format):
        folder = tmp_path_factory.mktemp("driven") / format
        export(short_drive, format, folder)
        return folder

    return folder_of


@pytest.fixture(scope="session")
def steps(short_drive):
    """The drive's training frames by their numbers."""
    frames = open_release(short_drive, "train")
    return dict(zip(frames.manifest["frame"].to_pylist(), frames, strict=True))
