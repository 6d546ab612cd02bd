"""Every error that Retint raises on purpose. A message is one line: the file, the cause, the way out."""

import sys

_EXTRA_PACKAGES = {"heif": "pillow-heif", "video": "av", "cluster": "dask distributed", "studio": "fastapi uvicorn"}


class RetintError(Exception):
    """The base of all of Retint's errors. Its text is one line that can be shown to a user.

    Examples
    --------
    >>> try:
    ...     retint.Picture.open("absent.jpg")
    ... except retint.RetintError as error:
    ...     print(error)
    absent.jpg: no such file. Check the name.
    """

    def __str__(self) -> str:
        return " ".join(map(str, self.args))

    @property
    def problem(self) -> str:
        """The text without the way out, if that was given as a second argument. The studio then words its own."""
        return str(self.args[0])


class UsageError(RetintError, ValueError):
    """The call itself is wrong: an unknown method, a value out of range, options that exclude each other."""


class FileError(RetintError):
    """A file is missing, damaged or too large, or cannot be written."""


class FitError(RetintError):
    """The pictures are readable, but nothing can be learnt from them."""


class MissingError(RetintError):
    """An optional package or the backbone's weights are needed and not there."""


class SkippedError(RetintError):
    """The input needs no work, like a colour photo given to the colorizer. A batch does not fail on it."""


class NotALutError(FileError):
    """A picture was given as a colour map, but holds no table."""


class PrintNotFoundError(FitError):
    """A scan shows too little of its original, or none."""


class MissingWeightsError(MissingError):
    """The backbone's weights are absent or damaged."""


class MissingPackageError(MissingError):
    """The packages of an extra are not installed."""

    def __init__(self, problem: str, extra: str) -> None:
        super().__init__(problem, extra)
        self.packages = _EXTRA_PACKAGES[extra]

    def __str__(self) -> str:
        # The command works from any folder. It does not name Retint, which is not on PyPI.
        python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
        return f"{self.problem} Run: {python} -m pip install {self.packages}"


def describe_fault(error: Exception) -> str:
    """One line for an error that Retint did not raise on purpose."""
    if isinstance(error, MemoryError):
        return "out of memory. Close other programs, or use fewer threads."
    detail = " ".join(str(error).split())
    if isinstance(error, OSError):
        return f"{detail}. Check the file and its drive."
    return f"{type(error).__name__}: {detail}. This is a fault in Retint; please report it."
