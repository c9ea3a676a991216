"""The two ways in which a file can let a check down."""

from collections.abc import Iterator
from contextlib import contextmanager

from framegate.gate.errors import InputError


class FileError(Exception):
    """A file cannot be read as the layout says. That is no verdict on the data."""


class ContentError(Exception):
    """A file was read, and what it holds is wrong. The clause `files` refuses it."""


@contextmanager
def blaming(file: str) -> Iterator[None]:
    """Decoders raise all sorts of things on a damaged file; each becomes a `FileError`."""
    try:
        yield
    except ImportError as error:
        problem = f"needs {error.name}; install framegate with its `foreign` extra"
        raise InputError(f"reading {file} {problem}") from None
    except (FileError, ContentError) as error:
        raise type(error)(f"{file} {error}") from None
    except KeyError as error:
        raise FileError(f"{file} has no key {error}") from None
    except Exception as error:
        raise FileError(f"{file} cannot be read: {error}") from None


def no_such_key(key: str | None, keys: list[str]) -> FileError:
    wanted = f"has no {key!r}" if key else "needs a `key`"
    return FileError(f"{wanted}; it holds {', '.join(sorted(keys)[:30])}")


def printable(text: str) -> str:
    """File names and their contents are a stranger's, and must not drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
