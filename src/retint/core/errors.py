"""Every error that Retint raises on purpose. A message is one line: the file, the cause, the way out."""


class RetintError(Exception):
    """The base of all of Retint's errors."""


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
