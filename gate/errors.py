"""The errors that a user is meant to read. Each says what was wrong, where, and what to do."""


class FramegateError(Exception):
    """The command line prints one without a traceback, and exits with its `status`."""

    status: int


class RefusedError(FramegateError):
    """The gate refused something."""

    status = 1


class InputError(FramegateError, ValueError):
    """A file, a value or an argument is wrong. Nothing was written."""

    status = 2


class UnfinishedError(FramegateError):
    """The work could not be finished, for want of a disk or a worker."""

    status = 3
