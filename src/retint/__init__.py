"""Give a picture the colours of other pictures."""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that `import retint` is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
