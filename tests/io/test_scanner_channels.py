"""A film scanner's infrared, as a page or as a fourth sample, is no picture and no transparency."""

import numpy as np
import pytest
import tifffile
from picture_files import Dim, noise, notices, scene

from retint import Picture

DUST = noise(40, 56, dtype=np.uint16)


def write_scan(path, mask=DUST, orientation=1, photometric=1):
    """In SilverFast's order: the picture, a thumbnail, the infrared."""
    with tifffile.TiffWriter(path) as file:
        file.write(scene(dtype=np.uint16), metadata=None, extratags=[(274, "H", 1, orientation)])
        file.write(scene(8, 8), metadata=None, subfiletype=1)
        file.write(mask, metadata=None, subfiletype=2, photometric="minisblack")
    with tifffile.TiffFile(path, mode="r+") as file:
        file.pages[2].tags[254].overwrite(4)
        file.pages[2].tags[262].overwrite(photometric)
    return path


@pytest.mark.parametrize(("orientation", "quarter_turns"), [(1, 0), (8, 1)])
@pytest.mark.parametrize(("mask", "photometric"), [(DUST, 1), (DUST > 30_000, 4)], ids=["infrared", "bilevel"])
def test_a_mask_page_keeps_its_values_and_turns_with_its_picture(
    tmp_path, mask, photometric, orientation, quarter_turns
):
    Dim().apply(write_scan(tmp_path / "a.tif", mask, orientation, photometric)).save(tmp_path / "b.tif")
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        picture, kept = file.pages
        assert np.array_equal(picture.asarray()[..., 1], np.rot90(scene(dtype=np.uint16)[..., 1] // 2, quarter_turns))
        assert (kept.subfiletype, kept.photometric) == (4, photometric)
        assert np.array_equal(kept.asarray(), np.rot90(mask, quarter_turns))


def test_other_formats_leave_the_infrared_page_out_and_say_so(tmp_path):
    with notices() as texts:
        Picture.open(write_scan(tmp_path / "a.tif")).save(tmp_path / "b.jpg")
    assert any("only a TIFF holds" in text for text in texts)


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_a_fourth_sample_that_no_tag_explains_is_not_alpha(tmp_path, compression):
    stored = np.dstack([scene(dtype=np.uint16), DUST])
    tifffile.imwrite(path := tmp_path / "a.tif", stored, photometric="rgb", extrasamples=[2], compression=compression)
    path.write_bytes(path.read_bytes().replace(b"\x52\x01\x03\x00", b"\xe8\xfd\x03\x00", 1))  # renumbers the tag
    picture = Picture.open(path)
    assert np.array_equal(picture, stored[..., :3]) and picture.preview(8).alpha is None
    picture.save(tmp_path / "b.jpg")
    picture.save(tmp_path / "b.tif")
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        assert file.pages[0].extrasamples == (0,) and np.array_equal(file.asarray(), stored)
