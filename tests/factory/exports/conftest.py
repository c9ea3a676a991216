import functools

import pytest

from framegate.factory import export, open_release


def exporter(release, parent):
    """Gives the release in a format, with default options. Copy it to change it."""

    @functools.cache
    def folder_of(format):
        export(release, format, parent / format)
        return parent / format

    return folder_of


def training_frames(release):
    """By their numbers."""
    frames = open_release(release, "train")
    return dict(zip(frames.manifest["frame"].to_pylist(), frames, strict=True))


@pytest.fixture(scope="session")
def exported(tilted_street, tmp_path_factory):
    return exporter(tilted_street, tmp_path_factory.mktemp("exports"))


@pytest.fixture(scope="session")
def train(tilted_street):
    return training_frames(tilted_street)


@pytest.fixture(scope="session")
def driven(short_drive, tmp_path_factory):
    return exporter(short_drive, tmp_path_factory.mktemp("driven"))


@pytest.fixture(scope="session")
def steps(short_drive):
    return training_frames(short_drive)
