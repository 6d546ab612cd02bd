import numpy as np
from PIL import Image

from retint.vision.artifact_tokens import without_artifact_tokens


def test_a_long_token_takes_after_its_neighbours_and_the_rest_stay():
    sound = np.zeros((6, 8, 2, 3), np.float32)
    sound[:, 5:] = 1
    tokens, lengths = sound.copy(), np.random.default_rng(0).uniform(0.9, 1.1, (6, 8, 2)).astype(np.float32)
    tokens[2, 1:3], lengths[2, 1:3, 1] = 9, 2
    mended = without_artifact_tokens(tokens, lengths)
    assert np.abs(mended - sound).max() < 0.02
    assert np.array_equal(mended[3:], sound[3:])


def test_a_mended_sky_has_no_token_unlike_the_rest(backbone, examples):
    grey = np.asarray(Image.open(examples / "references/sunset.jpg").convert("L"), np.float32) / 255

    def least_likeness(mended):
        sky = backbone.tokens(grey, long_side=30, blocks=(9,), mended=mended)[:5, :, 0]
        sky /= np.linalg.norm(sky, axis=2, keepdims=True)
        return (sky[:, 1:] * sky[:, :-1]).sum(2).min()

    assert least_likeness(True) > least_likeness(False) + 0.2
