"""Checks of the options that several models share."""

from numbers import Real

import numpy as np

from retint.core.errors import UsageError

_METHODS = ("objects", "paper")


def check_method(method: str) -> str:
    if method not in _METHODS:
        raise UsageError(f"method must be {' or '.join(_METHODS)}, not {method!r}.")
    return method


def check_strength(strength: float) -> float:
    if not (isinstance(strength, Real) and 0 <= float(strength) <= 1):
        raise UsageError(f"strength must be from 0 to 1, not {strength!r}. Half strength is 0.5.")
    return float(strength)


def check_seed(seed: int) -> int:
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise UsageError(f"seed must be a whole number from 0 up, not {seed!r}.")
    return int(seed)
