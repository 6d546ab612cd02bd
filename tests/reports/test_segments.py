import numpy as np
import pytest
from looks import graded, photo
from skimage.color import rgb2lab

import retint


def test_the_objects_of_a_plain_picture_are_its_colours():
    colors = np.uint8([[[200, 40, 40], [40, 60, 200], [240, 240, 240]]])
    found = retint.segment(colors.repeat([50, 30, 20], 1).repeat(40, 0))
    assert [each.area for each in found.objects] == pytest.approx([0.5, 0.3, 0.2], abs=0.01)
    assert np.allclose([each.clouds["before"].mean for each in found.objects], rgb2lab(colors)[0], atol=0.1)
    assert found.labels[0, [0, 60, 90]].tolist() == [0, 1, 2]
    assert (found.draw() == colors[0, 1]).all(2).mean() > 0.05


@pytest.mark.parametrize("method", ["objects", "paper"])
def test_each_object_ends_on_its_reference(method):
    for each in retint.segment(photo(), like=graded(photo()), method=method).objects:
        assert np.linalg.norm(each.clouds["before"].mean - each.clouds["reference"].mean) > 3
        assert np.linalg.norm(each.clouds["after"].mean - each.clouds["reference"].mean) < 0.5


def test_sky_is_paired_with_sky(backbone):
    found = retint.segment(photo(), like=[photo("leaves"), photo("ridge")])
    sky = [at for at, each in enumerate(found.objects) if each.clouds["before"].mean[2] < -15]
    assert found.objects[sky[0]].role == "paired"
    rows, _ = np.nonzero(np.isin(found.partner_labels, sky))
    assert rows.mean() < 0.3 * len(found.partner_labels)
    assert np.abs(found.pictures["reference"] - photo("ridge").astype(int)).max() <= 1
    assert found.draw().shape[1:] == (1240, 3)


def test_the_reference_shown_is_the_one_that_registered():
    like = graded(photo(side=200))
    found = retint.segment(photo(side=200), like=[photo("leaves", 200), like])
    assert np.abs(found.pictures["reference"] - like.astype(int)).max() <= 1
