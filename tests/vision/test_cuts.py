import numpy as np
import pytest
from clips import greyed, pan, photo

from retint.vision.cuts import with_cuts


@pytest.fixture(scope="module")
def scenes(examples):
    return [photo(path, 400) for path in sorted((examples / "references").iterdir())]


def cuts_in(frames):
    marked = with_cuts(frames, lambda frame: np.float32(frame) / np.float32(2.55))
    return [index for index, (_, is_cut) in enumerate(marked) if is_cut]


def test_cuts_are_found_also_around_a_single_frame_and_at_the_end(scenes):
    shots = [greyed(pan(scene, length, 3)) for scene, length in zip(scenes, (8, 8, 1, 8, 8, 1), strict=True)]
    assert cuts_in([frame for shot in shots for frame in shot]) == [0, 8, 16, 17, 25, 33]


def test_fast_pans_grain_unsteady_exposure_and_fades_are_no_cuts(scenes):
    rng = np.random.default_rng(0)
    gains = np.linspace(1, 0.05, 24) * rng.uniform(0.8, 1, 24)
    for scene in scenes:
        frames = np.array(greyed(pan(scene, 24, 10))) * gains[:, None, None]
        assert cuts_in(frames + rng.normal(0, 3, frames.shape)) == [0]
