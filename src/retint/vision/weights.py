"""Finding, downloading and reading the backbone's weights."""

import errno
import os
import threading
from functools import cache
from logging import CRITICAL
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from safetensors import SafetensorError, safe_open

from retint.core.arrays import Floats
from retint.core.errors import MissingWeightsError
from retint.core.progress import Progress, emit

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FILE_NAME = "model.safetensors"

_POSITIONS = "embeddings.position_embeddings"
_WAY_OUT = f"You can get {FILE_NAME} from huggingface.co/{REPOSITORY} and set RETINT_WEIGHTS to its path."
_download_lock = threading.Lock()


def weights_path() -> Path:
    """The weights on this machine, downloaded first if need be. Raises MissingError if they cannot be had."""
    if not (named := os.environ.get("RETINT_WEIGHTS")):
        with _download_lock:
            return _from_hub()
    path = Path(named) / FILE_NAME if Path(named).is_dir() else Path(named)
    if not path.is_file():
        raise MissingWeightsError(f"{path}: RETINT_WEIGHTS names no file.", _WAY_OUT)
    return path


def has_weights() -> bool:
    """Whether `weights_path` would download nothing."""
    return bool(os.environ.get("RETINT_WEIGHTS")) or _cached_path().is_file()


def read_weights(path: Path, *prefixes: str) -> dict[str, Floats]:
    """The arrays whose names begin so. Reading a part at a time keeps the whole file out of memory."""
    try:
        with safe_open(path, "numpy") as file:
            names = file.keys()
            if _POSITIONS not in names or file.get_slice(_POSITIONS).get_shape() != [1, 1370, 384]:
                raise MissingWeightsError(f"{path}: these are not the weights of {REPOSITORY}.", _WAY_OUT)
            return {name: file.get_tensor(name) for name in names if name.startswith(prefixes)}
    except (SafetensorError, OSError) as error:
        raise MissingWeightsError(f"{path}: the backbone's weights are damaged.", _WAY_OUT) from error


@cache
def _from_hub() -> Path:
    return _cached_path() if _cached_path().is_file() else _download()


def _cached_path() -> Path:
    # The cache's layout is documented, and importing the hub's own lookup takes a quarter of a second.
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE, f"models--{REPOSITORY.replace('/', '--')}", "snapshots", REVISION, FILE_NAME)


def _download() -> Path:
    from huggingface_hub import constants, hf_hub_download
    from huggingface_hub.utils import logging
    from tqdm import tqdm

    class Reporter(tqdm):  # type: ignore[misc]
        """Turns the hub's progress bar into events."""

        def __init__(self, *, total: int = 0, initial: int = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)

        def update(self, n: int = 1) -> None:
            self.n += n
            emit(Progress("Downloading the backbone", self.n >> 20, (self.total or 0) >> 20, "MB"))

    verbosity, telemetry_was_off = logging.get_verbosity(), constants.HF_HUB_DISABLE_TELEMETRY
    logging.set_verbosity(CRITICAL)
    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        # The weights are public, so the hub need not learn who asks.
        return Path(hf_hub_download(REPOSITORY, FILE_NAME, revision=REVISION, token=False, tqdm_class=Reporter))
    except Exception as error:  # the hub raises its own errors, its HTTP client's and the system's
        cause = _cause(error, constants.HF_HUB_CACHE, constants.ENDPOINT)
        raise MissingWeightsError(
            f"The backbone's weights (88 MB) could not be downloaded: {cause}", _WAY_OUT
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        constants.HF_HUB_DISABLE_TELEMETRY = telemetry_was_off


def _cause(error: BaseException, folder: str, endpoint: str) -> str:
    """The hub reports most failures as "not in the cache", so the cause is sought in the errors behind that."""
    from urllib.request import getproxies, proxy_bypass

    from huggingface_hub.errors import OfflineModeIsEnabled

    chain = [error]
    while (behind := chain[-1].__cause__ or chain[-1].__context__) and behind not in chain:
        chain.append(behind)
    address, proxies = urlsplit(endpoint), getproxies()
    proxy = None if proxy_bypass(address.netloc) else proxies.get(address.scheme) or proxies.get("all")
    # Without any password in the proxy's address.
    host = f"{address.hostname}" + (f" through the proxy {proxy.rpartition('@')[2]}" if proxy else "")
    for each in chain:
        if isinstance(each, OfflineModeIsEnabled):
            return "HF_HUB_OFFLINE is set."
        if status := getattr(getattr(each, "response", None), "status_code", None):
            return f"{host} answered with HTTP status {status}."
    for each in chain:
        if isinstance(each, OSError) and (each.filename or each.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)):
            return f"{folder} cannot be written ({each.strerror}). Make room, or set HF_HOME to another folder."
    detail = " ".join(str(chain[-1]).split()) or type(chain[-1]).__name__
    return f"the connection to {host} failed ({detail})."
