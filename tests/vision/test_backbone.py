from pathlib import Path

import numpy as np
import pytest

import retint
from retint.vision.backbone import load_backbone


def test_tokens_equal_those_recorded_from_transformers(backbone):
    recorded = np.load(Path(__file__).with_name("transformers_tokens.npz"))
    tokens = backbone.tokens(recorded["picture"], long_side=6, blocks=(9, 12))
    assert np.abs(tokens - recorded["tokens"]).max() < 0.02


def test_grey_is_three_equal_channels(backbone):
    grey = np.random.default_rng(0).random((42, 70), np.float32)
    assert backbone.tokens(grey, long_side=5) == pytest.approx(
        backbone.tokens(np.dstack([grey] * 3), long_side=5), abs=1e-2
    )


@pytest.mark.parametrize("content", [b"", b"not weights at all"])
def test_damaged_weights_are_named(tmp_path, monkeypatch, content):
    (path := tmp_path / "model.safetensors").write_bytes(content)
    monkeypatch.setenv("RETINT_WEIGHTS", str(path))
    with pytest.raises(retint.MissingError, match=r"damaged.*RETINT_WEIGHTS"):
        load_backbone()
