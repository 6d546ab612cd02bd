from io import BytesIO

import numpy as np
import pytest

import retint
from retint.color.baking import TableMap
from retint.color.lut import Lut, identity_table
from retint.color.space import SRGB

PHOTO = np.zeros((8, 8, 3), np.uint8)
MAP = retint.ColorMap(TableMap(Lut(identity_table(2)), SRGB))


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: MAP.apply(PHOTO, strength="0.5"), "strength"),
        (lambda: retint.Matcher(PHOTO, strength=None), "strength"),
        (lambda: retint.Matcher(PHOTO, method="paper", paper={"reject": 3}), "PaperOptions"),
        (lambda: retint.set_threads("2"), "threads"),
        (lambda: retint.set_threads(1.5), "threads"),
        (lambda: MAP.save(BytesIO()), "path"),
        (lambda: retint.process(MAP, "photo.jpg", BytesIO()), "output"),
        (lambda: retint.process(MAP, "photo.jpg", format=3), "format"),
        (lambda: retint.PaperOptions(min_area="1"), "min-area"),
        (lambda: retint.PaperOptions(reject="3"), "reject"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(call, named):
    with pytest.raises(retint.UsageError, match=named):
        call()
