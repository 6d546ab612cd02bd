"""One line for an error that Retint did not raise on purpose."""


def describe_fault(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory. Close other programs, or use fewer --threads."
    detail = " ".join(str(error).split())
    if isinstance(error, OSError):
        return f"{detail}. Check the file and its drive."
    return f"{type(error).__name__}: {detail}. This is a fault in Retint; please report it."
