"""Starting the studio on this machine, and removing its copies of photos when it ends."""

import socket
import threading
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from retint.core.errors import MissingPackageError, UsageError
from retint.core.wording import option

try:
    import uvicorn

    from retint.studio.app import make_app
except ModuleNotFoundError as error:
    raise MissingPackageError(f"The studio needs {error.name}.", "studio") from error

from retint.studio.guard import Guard
from retint.studio.session import Session

_HOST = "127.0.0.1"
_PATIENCE_SECONDS = 30
"""A paused download must not keep the studio from closing."""


class Studio:
    """The studio's server, which runs in a thread for the length of a `with` block.

    Parameters
    ----------
    port : int
        The port on 127.0.0.1, from 0 to 65535. 0 takes any free one.
    seed : int
        The seed of everything that is learnt, from 0 up.

    Attributes
    ----------
    url : str
        The page's address. It holds the secret that lets a browser in.
    launch_url : str
        An address that lets in only its first visitor. Give this one to another program, because other
        users can read a program's command line.

    Examples
    --------
    >>> with Studio() as studio:
    ...     studio.url.startswith("http://127.0.0.1:")
    True
    """

    url: str
    launch_url: str

    def __init__(self, *, port: int = 0, seed: int = 0) -> None:
        if not 0 <= port < 2**16:
            raise UsageError(f"port must be from 0 to 65535, not {port}.")
        self._port, self._seed = port, seed

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            listener = stack.enter_context(_listen(self._port))
            folder = stack.enter_context(TemporaryDirectory(prefix="retint-studio-", ignore_cleanup_errors=True))
            port = listener.getsockname()[1]
            session = Session(Path(folder), self._seed)
            stack.callback(session.downloads.close)
            guard = Guard(make_app(session), port)
            self.url, self.launch_url = (f"http://{_HOST}:{port}/{key}/" for key in (guard.key, guard.ticket))
            server = uvicorn.Server(
                uvicorn.Config(
                    guard,
                    http="h11",
                    ws="none",
                    lifespan="off",
                    log_config=None,
                    access_log=False,
                    timeout_graceful_shutdown=_PATIENCE_SECONDS,
                )
            )
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            # Running requests finish first, or they could write into the folder after it is removed.
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise UsageError(
            f"Port {port} is taken or not allowed. Choose another, or leave out {option('port')}."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer may wait 40 ms
    return listener
