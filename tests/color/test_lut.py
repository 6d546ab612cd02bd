import numpy as np
import PyOpenColorIO
import pytest
from skimage.color import lab2rgb, rgb2lab

from retint.color.baking import TableMap, bake
from retint.color.lut import Lut, identity_table
from retint.color.space import CURVE_POINTS, SRGB, RgbSpace
from retint.io.profiles import named_space


@pytest.mark.parametrize(("dtype", "white"), [(np.uint8, 255), (np.uint16, 65535), (np.float32, 1)])
def test_interpolates_as_opencolorio_does(dtype, white):
    rng = np.random.default_rng(0)
    table = rng.random((5, 5, 5, 3), np.float32)
    unit = np.vstack([rng.random((1500, 3)), rng.integers(0, 9, (500, 3)) / 8])  # with ties and corners
    pixels = (unit * white).astype(dtype)
    transform = PyOpenColorIO.Lut3DTransform(gridSize=5, interpolation=PyOpenColorIO.INTERP_TETRAHEDRAL)
    transform.setData(table.transpose(2, 1, 0, 3).ravel())
    wanted = (pixels / white).astype(np.float32)
    PyOpenColorIO.Config.CreateRaw().getProcessor(transform).getDefaultCPUProcessor().applyRGB(wanted)
    result = Lut(table).apply(pixels)
    assert result.dtype == dtype
    assert np.abs(result - wanted * white).max() <= (0.55 if white > 1 else 1e-5)


def test_grey_pixels_count_as_three_equal_channels():
    lut = Lut(identity_table(3) * np.float32([1, 0.5, 0]))
    assert lut.apply(np.array([[[200]]], np.uint8)).tolist() == [[[200, 100, 0]]]


def test_floats_beyond_the_table_move_with_their_neighbour_and_nan_stays():
    result = Lut(identity_table(2) * 0.5).apply(np.float32([[1.5, -0.25, np.nan]]))
    assert np.allclose(result, [[1, -0.25, np.nan]], equal_nan=True)


def test_a_baked_function_does_what_the_function_does():
    def paler(lab):
        return lab * np.float32([0.9, 0.5, 0.5]) + np.float32([5, 0, 0])

    pixels = np.random.default_rng(0).random((1, 2000, 3), np.float32)
    assert np.abs(bake(paler, SRGB, 33).apply(pixels) - lab2rgb(paler(rgb2lab(pixels)))).mean() < 0.001


def test_shadows_of_a_linear_space_are_baked_finely():
    linear = RgbSpace(SRGB.to_xyz, np.tile(np.linspace(0, 1, CURVE_POINTS, dtype=np.float32), (3, 1)))
    shadows = np.linspace(0, 0.03, 50, dtype=np.float32)[:, None].repeat(3, 1)
    lut = bake(lambda lab: lab + np.float32([10, 0, 0]), linear, 33)
    assert np.allclose(linear.rgb_to_lab(lut.apply(shadows))[:, 0], linear.rgb_to_lab(shadows)[:, 0] + 10, atol=0.1)


def test_colors_outside_a_tables_space_are_not_clipped():
    wide = named_space("prophoto")
    vivid = np.float32([[0.2, 0.7, 0.1], [0.8, 0.2, 0.3]])
    assert np.allclose(bake(TableMap(Lut(identity_table(2)), SRGB), wide, 33).apply(vivid), vivid, atol=1e-3)
