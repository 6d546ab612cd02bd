import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import retint
from retint.vision.backbone import load_backbone


def cosines(one, other):
    return (one * other).sum(-1) / np.linalg.norm(one, axis=-1) / np.linalg.norm(other, axis=-1)


def test_integer_tokens_are_close_to_those_recorded_from_transformers(backbone):
    recorded = np.load(Path(__file__).with_name("transformers_tokens.npz"))
    tokens = backbone.tokens(recorded["picture"], long_side=6, blocks=(9, 12))
    assert cosines(tokens, recorded["tokens"]).mean() > 0.99
    assert np.linalg.norm(tokens) == pytest.approx(np.linalg.norm(recorded["tokens"].astype(float)), rel=0.01)


def test_grey_is_three_equal_channels(backbone):
    grey = np.random.default_rng(0).random((42, 70), np.float32)
    assert cosines(backbone.features(grey, (3, 5)), backbone.features(np.dstack([grey] * 3), (3, 5))).mean() > 0.995


def test_threads_do_not_change_the_features(backbone):
    grey, results = np.random.default_rng(0).random((140, 210), np.float32), []
    for threads in 1, 3:
        retint.set_threads(threads)
        results.append(backbone.features(grey, (10, 15)))
    retint.set_threads(None)
    assert np.array_equal(*results)


def test_the_runtime_keeps_no_telemetry(backbone, tmp_path):
    """With telemetry on, ONNX Runtime writes a device identifier and its queue of events under the home folder."""
    from retint.vision.weights import weights_path

    code = "import numpy, retint.vision.backbone as b; b.load_backbone().features(numpy.zeros((14, 14)), (1, 1))"
    environment = {"HOME": str(tmp_path), "RETINT_CACHE_MB": "0", "RETINT_WEIGHTS": str(weights_path())}
    environment["PYTHONPATH"] = str(Path(retint.__file__).parents[1])
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    assert list(tmp_path.rglob("*")) == []


@pytest.mark.parametrize("content", [b"", b"not weights at all"])
def test_damaged_weights_are_named(tmp_path, monkeypatch, content):
    (path := tmp_path / "model.safetensors").write_bytes(content)
    monkeypatch.setenv("RETINT_WEIGHTS", str(path))
    with pytest.raises(retint.MissingError, match=r"damaged.*RETINT_WEIGHTS"):
        load_backbone()
