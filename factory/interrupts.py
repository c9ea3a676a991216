"""Makes Ctrl-C arrive as `KeyboardInterrupt`, wherever it strikes."""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_AGAIN_AFTER_S = 0.05


class _Handler:
    pressed = False

    def __call__(self, *_: object) -> None:
        self.pressed = True
        raise KeyboardInterrupt


@contextmanager
def sure_to_interrupt() -> Iterator[None]:
    """An import or compiled code can turn Ctrl-C into another error, and a callback can drop it.

    It does nothing in another thread, or where the caller has a handler of their own.
    """
    before, hook = signal.getsignal(signal.SIGINT), sys.unraisablehook
    usual = before is signal.default_int_handler or isinstance(before, _Handler)
    if not usual or threading.current_thread() is not threading.main_thread():
        yield
        return

    def dropped(unraisable: Any) -> None:
        if handler.pressed:
            again = threading.Timer(_AGAIN_AFTER_S, _thread.interrupt_main)
            again.daemon = True
            again.start()
        else:
            hook(unraisable)

    handler = _Handler()
    signal.signal(signal.SIGINT, handler)
    sys.unraisablehook = dropped
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
        sys.unraisablehook = hook
        if handler.pressed:
            raise KeyboardInterrupt
