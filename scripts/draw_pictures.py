"""Make the colorizing pictures of the README and the manual from the sample photos."""

from pathlib import Path

import numpy as np
from PIL import Image

import retint

ROOT = Path(__file__).parent.parent
HINTS = [(480, 230, "#7c7c84"), (600, 450, "#66702f")]


def side_by_side(name: str, *pictures: retint.Picture) -> None:
    row = np.hstack([np.pad(np.asarray(each), ((0, 0), (4, 4), (0, 0)), constant_values=255) for each in pictures])
    image = Image.fromarray(row[:, 4:-4])
    image.thumbnail((1400, 1400))
    image.save(ROOT / "docs/images" / name, quality=82)


grey, original = (retint.Picture.open(ROOT / "examples" / name) for name in ("peaks-grey.jpg", "peaks.jpg"))
draft = retint.Colorizer.fit(ROOT / "examples/references").draft(grey)
side_by_side("colorize.jpg", grey, draft.render(), original)
side_by_side("hints.jpg", draft.render(), draft.render(points=HINTS))
faded = retint.Picture.open(ROOT / "examples/faded.jpg")
side_by_side("restore.jpg", faded, retint.restore(faded))
