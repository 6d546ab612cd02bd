"""Make the pictures of the README and the manual from the sample photos."""

from pathlib import Path

import numpy as np
from PIL import Image
from skimage.data import camera

import retint

EXAMPLES, IMAGES = (Path(__file__).parent.parent / name for name in ("examples", "docs/images"))
HINT = (90, 330, "#3a62b0")
WIDTH, GAP = 1400, 6


def draw(name: str, *rows: list) -> None:
    """Each row's pictures get one height, at which they fill the width."""
    strips = []
    for row in rows:
        images = [retint.Picture.open(each).to_pil().convert("RGB") for each in row]
        height = round((WIDTH - GAP * (len(row) - 1)) / sum(each.width / each.height for each in images))
        parts = [
            np.asarray(each.resize((round(each.width / each.height * height), height), Image.LANCZOS))
            for each in images
        ]
        strip = np.hstack([np.pad(each, ((0, GAP), (0, GAP), (0, 0)), constant_values=255) for each in parts])
        strips.append(strip[:, :WIDTH])
    Image.fromarray(np.vstack(strips)[:-GAP]).save(IMAGES / name, quality=84)


portrait, peaks, faded = (EXAMPLES / name for name in ("portrait-grey.jpg", "peaks-grey.jpg", "faded.jpg"))
draft = retint.Colorizer.pretrained().draft(portrait)
hinted, restored = [portrait, draft.render(), draft.render(points=[HINT])], [faded, retint.restore(faded)]
draw("overview.jpg", hinted, [camera(), retint.colorize(camera()), *restored])
draw("hints.jpg", hinted[1:])
draw(
    "colorize.jpg",
    [retint.colorize(peaks), retint.colorize(peaks, like=EXAMPLES / "references"), EXAMPLES / "peaks.jpg"],
)
draw("restore.jpg", restored)

photo, sunset, ridge = (EXAMPLES / name for name in ("peaks.jpg", "references/sunset.jpg", "references/ridge.jpg"))
draw("match.jpg", [photo, sunset, retint.match(photo, like=sunset)])
draw("segment.jpg", [retint.segment(photo, like=ridge).draw()])

suit = EXAMPLES / "portrait.jpg"
draw("recolor.jpg", [suit, *(retint.recolor(suit, at=(130, 330), to=color) for color in ("#1f4fa0", "#4f6b45"))])
