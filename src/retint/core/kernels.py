"""The decorators that compile Retint's inner loops."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from retint.core.progress import notice

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything in fastmath but the promise that there is no NaN, so that kernels can test for it.
_OPTIONS = {"error_model": "numpy", "fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"}}


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, but a full disk or a damaged entry costs only time."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own method first imports the whole compiler, and SciPy if it is there: 0.2 s and 40 MB or more.
        # Machine code that hashes no strings needs only the runtime.
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except (OSError, EOFError, pickle.UnpicklingError):
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(*arguments)


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL, and keep the machine code on disk where that is possible.

    Numba's `parallel=True` is not used: it aborts under two Python threads and kills forked children.
    """
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache can be written
        compiled._cache = _OptionalCache(function)  # as `cache=True` does, which takes no other class
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Compile a helper that only kernels call, in a way that leaves their loops free to vectorise."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**options, **_OPTIONS)(function))


@cache
def _announce_compiling(is_kept: bool) -> None:
    remark = (
        "This happens once after installing." if is_kept else "Set NUMBA_CACHE_DIR to a writable folder to do it once."
    )
    notice(f"Compiling for this machine. {remark}", "wait")


class _CompileListener(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        dispatcher = started.data["dispatcher"]
        if dispatcher.py_func.__module__.startswith("retint.") and dispatcher.targetoptions.get("nogil"):
            _announce_compiling(isinstance(dispatcher._cache, _OptionalCache))

    def on_end(self, ended: Any) -> None:
        """Numba requires this method."""


event.register("numba:compile", _CompileListener())
