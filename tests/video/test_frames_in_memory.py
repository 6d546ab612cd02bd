import numpy as np
import pytest
from PIL import Image
from scenes import color_error, greyed, landscape, small_colorizer

import retint


@pytest.fixture(scope="module")
def pan():
    wide = landscape(7, size=(96, 160))
    return np.stack([wide[:, left : left + 128] for left in range(0, 12, 2)])


def test_a_batch_gives_the_pixels_of_the_same_frames_as_files(tmp_path, pan):
    colorizer, grey = small_colorizer(), greyed(pan)
    for number, frame in enumerate(grey):
        Image.fromarray(frame).save(tmp_path / f"{number}.png")
    from_files = retint.process(colorizer, tmp_path, sequence=True).written
    result = retint.process_frames(colorizer, grey[..., None])
    assert np.array_equal(result, [np.asarray(Image.open(each.output)) for each in from_files])
    assert color_error(result, pan) < 15


def test_a_list_gives_a_list_of_the_same_kind(pan):
    look = retint.ColorMap.fit(pan[0], like=pan[0] // 2, method="paper")
    result = retint.process_frames(look, [Image.fromarray(frame) for frame in pan])
    assert all(isinstance(frame, Image.Image) for frame in result)
    assert np.array_equal(np.stack(result), look.apply(pan))


def test_unlike_frames_are_refused(pan):
    colorizer, grey = small_colorizer(), list(greyed(pan))
    with pytest.raises(retint.FileError, match="size"):
        retint.process_frames(colorizer, [grey[0], grey[1][:50]])
