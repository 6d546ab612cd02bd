"""The decorators that compile Retint's inner loops."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from retint.core.progress import notice

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything in fastmath but the promise that there is no NaN, so that kernels can test for it.
_OPTIONS = {"error_model": "numpy", "fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"}}


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL, and keep the machine code on disk.

    Numba's `parallel=True` is not used: it aborts under two Python threads and kills forked children.
    """
    return cast(Function, numba.njit(nogil=True, cache=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a helper that only kernels call, in a way that leaves their loops free to vectorise."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**options, **_OPTIONS)(function))


@cache
def _announce_compiling() -> None:
    notice("Compiling for this machine. This happens once after installing.", "wait")


class _CompileListener(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("retint."):
            _announce_compiling()

    def on_end(self, ended: Any) -> None:
        """Numba requires this method."""


event.register("numba:compile", _CompileListener())
