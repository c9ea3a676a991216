"""The `framegate` command: turns errors and Ctrl-C into exit statuses.

It imports nearly nothing until it is ready for Ctrl-C.
"""

import atexit
import gc
import sys

_INTERRUPTED = 130


def main() -> None:
    # Imports make millions of objects that live for ever. Searching them for garbage, meanwhile
    # and at exit, would take a fifth of a short run.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    try:
        from framegate.factory.interrupts import sure_to_interrupt

        with sure_to_interrupt():
            _run()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


def _run() -> None:
    import logging

    from framegate.factory.cli.app import build_app
    from framegate.gate.errors import FramegateError, UnfinishedError

    logging.basicConfig(format="%(message)s")
    logging.getLogger("framegate").setLevel(logging.INFO)
    try:
        build_app()(prog_name="framegate")
    except (FramegateError, OSError) as error:
        print(f"framegate: {error}", file=sys.stderr)
        sys.exit(error.status if isinstance(error, FramegateError) else UnfinishedError.status)
