from dataclasses import replace

import numpy as np
import pytest

from retint.colorization.random_field import (
    ColorPosterior,
    desaturate_novel,
    geometric_median,
    guided_upsample,
    mean_field,
)

PALETTE = np.array([[50, 30], [-40, 35], [0, 0]], np.float32)
RED, GREEN, _ = PALETTE


def test_of_two_rival_colours_the_stronger_wins_and_no_brown():
    colors, spread = geometric_median(
        ColorPosterior(*[np.zeros((1, 2))] * 3, np.float32([[[0.6, 0.4, 0], [0, 0, 1]]]), PALETTE)
    )
    assert np.linalg.norm(colors[0, 0] - RED) < 8
    assert colors[0, 1] == pytest.approx([0, 0], abs=0.1)
    assert spread[0, 0] > 5 * spread[0, 1]


def test_a_blotch_gives_way_to_its_surface_but_another_object_does_not():
    grey, traits = np.full((60, 80), 0.5, np.float32), np.zeros((60, 80, 2), np.float32)
    probabilities = np.tile(np.array([0.2, 0.7, 0.1], np.float32), (60, 80, 1))
    probabilities[10:15, 10:15] = probabilities[40:45, 60:65] = (0.6, 0.3, 0.1)
    traits[40:45, 60:65] = 0.6
    colors, _ = geometric_median(mean_field(ColorPosterior(grey, traits, grey + 0.15, probabilities, PALETTE)))
    assert np.linalg.norm(colors[12, 12] - GREEN) < 10
    assert np.linalg.norm(colors[42, 62] - RED) < 10


def test_an_unsure_rim_takes_the_colour_of_its_sure_surface():
    flat = np.zeros((60, 80), np.float32)
    colors, spread = np.tile(GREEN, (60, 80, 1)), flat + 5
    colors[:, :4], spread[:, :4] = RED, 25
    belief = ColorPosterior(flat, flat[..., None], flat + 0.4, flat[..., None], PALETTE)
    assert guided_upsample(belief, colors, spread)[30, 2, 0] < GREEN[0] / 2
    assert guided_upsample(belief, colors, flat + 5)[30, 2, 0] > 0
    assert guided_upsample(replace(belief, strangeness=flat), colors, spread) == pytest.approx(colors), (
        "seen in a reference"
    )


@pytest.mark.parametrize(("roughness", "rim_is_green"), [(0.5, False), (0.05, True)])
def test_a_strange_thing_is_not_green_and_only_on_busy_ground_nor_is_its_rim(roughness, rim_is_green):
    grey = np.full((100, 140), 0.5, np.float32)
    strangeness = grey - 0.1
    strangeness[40:70, 60:70] = 0.9
    belief = ColorPosterior(grey, np.full((100, 140, 1), roughness, np.float32), strangeness, grey[..., None], PALETTE)
    is_green = desaturate_novel(belief, np.tile(GREEN, (100, 140, 1)))[..., 0] < GREEN[0] / 4
    assert is_green[[50, 38, 30], 65].tolist() == [False, rim_is_green, True]
