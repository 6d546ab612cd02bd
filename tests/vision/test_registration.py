import cv2
import numpy as np
import pytest
from looks import graded, photo, reframed, reframing
from skimage.color import rgb2lab

from retint.vision.registration import register


def lightness(pixels):
    return rgb2lab(pixels)[..., 0].astype(np.float32)


def grid(shape):
    return np.dstack(np.meshgrid(np.arange(shape[1]), np.arange(shape[0]))).astype(np.float32)


def test_an_edit_of_the_same_picture_is_exact():
    assert register(lightness(photo()), lightness(graded(photo()))).exact


def test_a_shift_of_one_pixel_is_found():
    found = register(lightness(photo()[:, 1:]), lightness(photo()[:, :-1]))
    assert not found.exact
    assert np.allclose(np.median(found.places - grid(found.places.shape), (0, 1)), (1, 0), atol=0.1)


@pytest.mark.parametrize(("degrees", "zoom"), [(4, 1), (90, 0.5), (200, 2)])
def test_places_are_right_to_a_fraction_of_a_pixel(degrees, zoom):
    found = register(lightness(photo()), lightness(reframed(graded(photo()), degrees, zoom)))
    truth = cv2.perspectiveTransform(grid(photo().shape), reframing(photo().shape, degrees, zoom, (480, 480)))
    assert np.median(np.linalg.norm(found.places - truth, axis=2)[found.agreement > 0]) < 0.3 * max(1, zoom)


def test_flow_follows_a_scene_that_is_not_flat():
    places = grid(photo("stream").shape)
    places[..., 0] += 4 * np.sin(places[..., 1] / 40)
    bent = cv2.remap(photo("stream"), places, None, cv2.INTER_CUBIC)
    found = register(lightness(bent), lightness(photo("stream")))
    assert np.median(np.linalg.norm(found.places - places, axis=2)) < 0.5


def test_a_picture_out_of_focus_registers():
    blurred = cv2.GaussianBlur(photo(side=768), (0, 0), 3.5)
    found = register(lightness(photo(side=768)), lightness(reframed(blurred, 8, 1, (800, 800))))
    assert found.agreement.mean() > 0.5


def test_different_pictures_do_not_register_even_with_the_same_caption():
    pictures = [cv2.resize(photo(name), (384, 256)) for name in ("peaks", "shore")]
    for each in pictures:
        cv2.rectangle(each, (0, 228), (200, 256), (255, 255, 255), -1)
        cv2.putText(each, "Town archive 1958", (4, 250), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (0, 0, 0), 2)
    assert register(*map(lightness, pictures)) is None
