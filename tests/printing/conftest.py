import cv2
import numpy as np
import pytest
from captures import captured
from looks import photo, printed

import retint


@pytest.fixture(scope="session")
def chart():
    return cv2.resize(np.asarray(retint.chart()), None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)


@pytest.fixture(scope="session")
def sheet(chart):
    """The chart as the simulated printer prints it."""
    return printed(chart)


@pytest.fixture(scope="session")
def photos():
    return np.vstack([cv2.resize(photo(name), (96, 64)) for name in ("peaks", "sunset", "leaves", "shore", "stream")])


@pytest.fixture(scope="session")
def clean(chart, sheet):
    """The correction from a faultless scan."""
    return retint.ColorMap.from_print(chart, captured(sheet))
