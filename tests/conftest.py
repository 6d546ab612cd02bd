import os
from pathlib import Path

import pytest

from retint import MissingError


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parent.parent / "examples"


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RETINT_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("RETINT_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session")
def backbone():
    """Tests that need the weights ask for this: they skip when offline, but never in CI."""
    from retint.vision.backbone import load_backbone

    try:
        return load_backbone()
    except MissingError as error:
        if os.environ.get("CI") == "true":
            raise
        pytest.skip(str(error))


@pytest.fixture
def no_weights(monkeypatch, tmp_path):
    monkeypatch.setenv("RETINT_WEIGHTS", str(tmp_path / "absent.safetensors"))
