import cv2
import numpy as np
import pytest

import retint
from retint.vision.mounts import find_photograph


@pytest.fixture
def photo(examples):
    return retint.Picture.open(examples / "peaks-grey.jpg").preview(300).lab[..., 0]


@pytest.mark.parametrize(("tone", "angle", "oval"), [(96, 0, False), (4, 3, False), (80, -2, False), (92, 0, True)])
def test_a_card_and_its_caption_are_outside(photo, tone, angle, oval):
    shape = np.ones_like(photo)
    if oval:
        shape = cv2.ellipse(shape * 0, (150, 112), (148, 110), 0, 0, 360, 1, -1)
    place = cv2.getRotationMatrix2D((150, 112), angle, 1) + np.array([[0, 0, 40], [0, 0, 30]])
    truth = cv2.warpAffine(shape, place, (380, 330))
    scan = cv2.warpAffine(photo, place, (380, 330)) * truth + tone * (1 - truth)
    scan[cv2.putText(np.zeros(scan.shape, np.uint8), "Picos, 1931", (90, 305), 0, 0.8, 255, 2) > 0] = 40
    scan += np.random.default_rng(0).normal(0, 1, scan.shape)
    assert np.mean(find_photograph(scan.astype(np.float32)) != (truth > 0.5)) < 0.02


def test_a_sky_of_nearly_the_cards_tone_is_inside(photo):
    photo[:90] = 87
    truth = np.pad(np.ones(photo.shape, bool), 30)
    scan = np.pad(photo, 30, constant_values=90) + np.random.default_rng(0).normal(0, 0.7, truth.shape)
    assert np.mean(find_photograph(scan.astype(np.float32)) != truth) < 0.02


def test_ordinary_photos_have_no_mount(examples):
    for path in examples.rglob("*.jpg"):
        assert find_photograph(retint.Picture.open(path).preview(448).lab[..., 0].copy()).all(), path


def test_a_plain_sky_over_a_straight_horizon_is_no_mount(photo):
    photo[:130] = 85
    assert find_photograph(photo.copy()).all()
