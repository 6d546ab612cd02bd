"""Measure the tables of docs/quality.md on a folder of photos, from the files that the command line writes.

    python benchmarks/quality.py FOLDER [--only SECTION...] [--rows ROW...]

It needs the `test` extra. Every part of the folder is optional, and a table that lacks its parts is left out.

    scenes/NAME/references/    colour photos to learn from                              colorizing, likeness
    scenes/NAME/queries/       other photos of that scene, which are made grey          colorizing, likeness, alone
    everyday/, people/         any colour photos                                        alone, restoring
    people/NAME.parts.png      a label for each pixel of people/NAME.jpg, for the skin  alone
    photos/                    sharp photos without faults                              matching, printing
    pairs/NAME.source.EXT      a photo, with its real edit in NAME.target.EXT           matching
    pairs/wb-NAME.source.EXT   the same, where the edit is the right white balance      restoring
    looks/                     HaldCLUT PNGs; without them, one simulated look is used  matching
    printers/                  RGB printer profiles; without them, one is simulated     printing

Photos are reduced to 768 pixels. The simulations are those of training/ and tests/, with a seed for each photo.
The networks were trained on the former, so those rows flatter them. Colours are measured with scikit-image.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import count, cycle
from pathlib import Path

sys.path.extend(str(Path(__file__).resolve().parents[1] / folder) for folder in (".", "tests"))

import captures
import looks
import numpy as np
from measuring import installed_retint
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageFilter, ImageOps
from scipy.ndimage import map_coordinates
from skimage.color import lab2rgb, rgb2lab
from tables import print_head, print_row

from training.augmentation import simulate_old_print
from training.restoration import faults

Pixels = NDArray[np.uint8]
Figures = dict[str, float]
Change = Callable[[Pixels], Pixels]

_SIDE = 768
_SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp"}
_HINTS, _HINT_SIDE = 10, 5
_COLOR_COLUMNS = "Error", "A20", "A40", "Chroma", "Variety"
_COLORIZING_ROWS = {
    "grey": "left grey",
    "alone": "no references",
    "references": "the scene's references",
    "one": "one reference",
    "library": "all references as a library",
    "prints": "the scene's references, on simulated old prints",
    "hints": "the scene's references and ten hints",
    "local": "the scene's references, `local`",
    "paper": "the scene's references, `paper`",
}


class Bench:
    """The photos, and the program that is run on them."""

    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options, self.folder = options, options.folder
        self._places = (scratch / str(number) for number in count())

    def place(self) -> Path:
        """A new empty folder."""
        (place := next(self._places)).mkdir()
        return place

    def retint(self, *words: object) -> str:
        done = subprocess.run([self.options.retint, *map(str, words)], capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"retint {words[0]}: {done.stderr.strip()}")
        return done.stdout

    def stored(self, pictures: Iterable[Pixels]) -> Path:
        """A folder of the pictures, as 0.png, 1.png and so on."""
        place = self.place()
        for number, pixels in enumerate(pictures):
            Image.fromarray(pixels).save(place / f"{number}.png", compress_level=1)
        return place

    def results(self, verb: Sequence[object], pictures: Sequence[Pixels], *options: object) -> list[Pixels]:
        """What one batch makes of the pictures. One that it leaves alone counts as its own result."""
        source, target = self.stored(pictures), self.place()
        self.retint(*verb, source, *options, "-o", target)
        written = [target / f"{number}.png" for number in range(len(pictures))]
        return [read(path if path.exists() else source / path.name) for path in written]

    def photos(self, *patterns: str) -> list[Path]:
        found = (path for pattern in patterns for path in sorted(self.folder.glob(pattern)))
        return [path for path in found if path.suffix.lower() in _SUFFIXES and not path.stem.endswith(".parts")]

    def scenes(self) -> dict[Path, list[Path]]:
        """Each scene's folder of references, and its queries."""
        folders = sorted(self.folder.glob("scenes/*/references"))
        return {each: self.photos(f"scenes/{each.parent.name}/queries/*") for each in folders}

    def pairs(self, prefix: str = "") -> list[tuple[Pixels, Pixels]]:
        sources = self.photos(f"pairs/{prefix}*.source.*")
        return [(read(path), read(path.with_name(path.name.replace(".source.", ".target.")))) for path in sources]

    def skin(self, photo: Path) -> NDArray[np.bool_] | None:
        if not (labels := photo.with_suffix(".parts.png")).exists():
            return None
        skin = np.asarray(Image.open(labels).resize(read(photo).shape[1::-1], Image.NEAREST)) == self.options.skin_label
        return skin if skin.any() else None


def colorizing(bench: Bench) -> None:
    if not (scenes := bench.scenes()):
        return
    print_head("Colorizing", "Condition", *_COLOR_COLUMNS)
    for row in bench.options.rows:
        # One batch takes all the queries where they share their references.
        groups = {None: bench.photos("scenes/*/queries/*")} if row in ("grey", "alone", "library") else scenes
        figures = []
        for references, queries in groups.items():
            truths = [read(path) for path in queries]
            greys = seeded(old_print, truths) if row == "prints" else [made_grey(each) for each in truths]
            options = _colorizing_options(bench, row, references, truths)
            figures += map(
                color_figures, greys if row == "grey" else bench.results(["colorize"], greys, *options), truths
            )
        print_row(_COLORIZING_ROWS[row], *color_cells(figures))


def _colorizing_options(bench: Bench, row: str, references: Path | None, truths: list[Pixels]) -> list[object]:
    if references is None:
        return ["--like", *bench.scenes()] if row == "library" else []
    if row == "one":
        return ["--like", bench.photos(f"scenes/{references.parent.name}/references/*")[0]]
    if row == "hints":
        return ["--like", references, "--hints", bench.stored(seeded(true_hints, truths))]
    return ["--like", references, *(["--method", row] if row in ("local", "paper") else [])]


def alone(bench: Bench) -> None:
    if not (paths := bench.photos("scenes/*/queries/*", "everyday/*", "people/*")):
        return
    print_head(f"Colorizing {len(paths)} photos with no references", "Condition", *_COLOR_COLUMNS, "Error on skin")
    truths, skins = [read(path) for path in paths], [bench.skin(path) for path in paths]
    for name, greys in (
        ("made grey", [made_grey(each) for each in truths]),
        ("simulated old prints", seeded(old_print, truths)),
    ):
        results = bench.results(["colorize"], greys)
        labelled = [each for each in zip(results, truths, skins, strict=True) if each[2] is not None]
        on_skin = [color_figures(result[skin], truth[skin])["error"] for result, truth, skin in labelled]
        print_row(name, *color_cells(map(color_figures, results, truths)), mean_cell(on_skin))


def likeness(bench: Bench) -> None:
    """These figures are `retint evaluate`'s own."""
    photos = [
        photo
        for references in bench.scenes()
        for photo in json.loads(
            bench.retint(
                "evaluate", references.with_name("queries"), "--like", references, "--likeness", "--json", "-q"
            )
        )["photos"]
    ]
    if photos:
        print_head("The likeness of references", "References", *_COLOR_COLUMNS[:-1])
        for group in "similar", "mixed", "dissimilar":
            print_row(group, *color_cells(photo[group] for photo in photos))


def restoring(bench: Bench) -> None:
    truths = [read(path) for path in bench.photos("everyday/*", "people/*")]
    simulated = {
        "faded prints (simulated)": faults.dye_fading,
        "coloured light (simulated)": faults.colored_light,
        "wrong white balance (simulated)": faults.wrong_white_balance,
        "sound photos": faults.no_fault,
    }
    cases = {
        name: list(zip(seeded(partial(spoilt, fault), truths), truths, strict=True))
        for name, fault in simulated.items()
    }
    cases["wrong white balance, real"] = bench.pairs("wb-")
    if any(cases.values()):
        print_head("Restoring: mean CIEDE2000", "Condition", "No edit", "Auto levels", "`restore`")
    for name, pairs in cases.items():
        if pairs:
            sources, wanted = zip(*pairs, strict=True)
            levelled = [np.asarray(ImageOps.autocontrast(Image.fromarray(each), 0.5)) for each in sources]
            print_row(
                name,
                *(difference_cell(each, wanted) for each in (sources, levelled, bench.results(["restore"], sources))),
            )


def matching(bench: Bench) -> None:
    changes = [partial(looked_up, hald_lut(path)) for path in bench.photos("looks/*.png")] or [looks.graded]
    graded = [(photo, change(photo)) for photo, change in zip(map(read, bench.photos("photos/*")), cycle(changes))]
    if not (pairs := graded + bench.pairs()):
        return
    # Each case is a source, its reference and its true result.
    aligned = [(source, truth, truth) for source, truth in pairs]
    again = [(source, shot_again(truth, np.random.default_rng(n)), truth) for n, (source, truth) in enumerate(pairs)]
    halves = [(np.array_split(source, 2, 1)[0], *np.array_split(truth, 2, 1)[::-1]) for source, truth in graded]

    def matched(method: str | None, source: Pixels, reference: Pixels, through_cube: bool) -> Pixels:
        if method is None:
            return source
        like, cube = bench.stored([reference]) / "0.png", bench.place() / "look.cube"
        saving = ["--save", cube] if through_cube else []
        (result,) = bench.results(["match"], [source], "--like", like, "--method", method, *saving)
        return looked_up(cube_lut(cube), source) if through_cube else result

    columns = "Aligned, through the saved `.cube`", "The reference shot again (simulated)", "No shared pixel"
    print_head("Matching: mean CIEDE2000", "", *columns)
    for method in None, "paper", "objects":
        cells = (
            mean_cell([looks.difference(matched(method, *case, cases is aligned), truth) for *case, truth in cases])
            for cases in (aligned, again, halves)
        )
        print_row(f"`{method}`" if method else "no edit", *cells)


def printing(bench: Bench) -> None:
    """The first photo is the one that is scanned."""
    if not (photos := [read(path) for path in bench.photos("photos/*")]):
        return
    bench.retint("chart", "-o", chart := bench.place() / "chart.png")
    originals = {"from the scan of one photo": bench.stored(photos[:1]) / "0.png", "from the scan of the chart": chart}
    errors = defaultdict(list)
    for printer, own_profile in printers(bench):
        sent = {"none": photos}
        for name, original in originals.items():
            scan = bench.stored([captures.captured(printer(read(original, 2 * _SIDE)))]) / "0.png"
            bench.retint("calibrate", original, scan, "-o", correction := bench.place() / "printer.retint")
            sent[name] = bench.results(["apply", correction], photos)
        if own_profile:
            sent["the printer's own profile"] = [own_profile(photo) for photo in photos]
        for name, pictures in sent.items():
            errors[name].append(
                [looks.difference(printer(each), photo) for each, photo in zip(pictures, photos, strict=True)]
            )
    print_head("Printing, simulated: mean CIEDE2000", "Correction", "The same photo", "Other photos")
    for name, table in errors.items():
        print_row(name, mean_cell(np.array(table)[:, 0]), mean_cell(np.array(table)[:, 1:]))


def printers(bench: Bench) -> Iterator[tuple[Change, Change | None]]:
    """What each prints for the values that it is sent, and the values that its own profile sends for a photo."""

    def converted(source: object, target: object, pixels: Pixels) -> Pixels:
        intent = ImageCms.Intent.RELATIVE_COLORIMETRIC
        return np.asarray(ImageCms.profileToProfile(Image.fromarray(pixels), source, target, intent))

    srgb, profiles = ImageCms.createProfile("sRGB"), sorted(map(str, bench.folder.glob("printers/*.ic[cm]")))
    for profile in profiles:
        yield partial(converted, profile, srgb), partial(converted, srgb, profile)
    if not profiles:
        yield looks.printed, None


def made_grey(photo: Pixels) -> Pixels:
    return grey_of(rgb2lab(photo)[..., 0])


def grey_of(lightness: NDArray[np.floating]) -> Pixels:
    neutral = lab2rgb(np.pad(lightness[..., None], [(0, 0), (0, 0), (0, 2)])).mean(-1)
    return np.dstack([looks.to_bytes(neutral)] * 3)


def old_print(photo: Pixels, rng: np.random.Generator) -> Pixels:
    return grey_of(simulate_old_print(photo / np.float32(255), rng))


def true_hints(photo: Pixels, rng: np.random.Generator) -> Pixels:
    """A transparent layer with small squares of the photo's own colour, at random places."""
    opaque = Image.fromarray(photo).convert("RGBA")
    layer = Image.new("RGBA", opaque.size)
    for _ in range(_HINTS):
        left, top = (int(rng.integers(side - _HINT_SIDE)) for side in opaque.size)
        square = left, top, left + _HINT_SIDE, top + _HINT_SIDE
        layer.paste(opaque.crop(square).reduce(_HINT_SIDE).getpixel((0, 0)), square)
    return np.asarray(layer)


def spoilt(fault: faults.Fault, photo: Pixels, rng: np.random.Generator) -> Pixels:
    channels = photo.reshape(1, -1, 3).swapaxes(1, 2) / np.float32(255)
    return looks.to_bytes(fault(channels, rng).swapaxes(1, 2).reshape(photo.shape))


def shot_again(photo: Pixels, rng: np.random.Generator) -> Pixels:
    moved = looks.reframed(photo, rng.uniform(-5, 5), rng.uniform(0.85, 1.15), photo.shape[1::-1])
    soft = np.asarray(Image.fromarray(moved).filter(ImageFilter.GaussianBlur(0.5)))
    return looks.to_bytes(rng.normal(soft / 255, 0.004))


def seeded(simulate: Callable[[Pixels, np.random.Generator], Pixels], photos: Sequence[Pixels]) -> list[Pixels]:
    """A photo is its own seed, so its simulation does not depend on the other photos."""
    return [simulate(photo, np.random.default_rng(int(photo.sum()))) for photo in photos]


def hald_lut(path: Path) -> ImageFilter.Color3DLUT:
    return _lut(np.asarray(Image.open(path).convert("RGB")).reshape(-1, 3) / 255)


def cube_lut(path: Path) -> ImageFilter.Color3DLUT:
    return _lut(np.loadtxt(path, comments=["#", "TITLE", "LUT_", "DOMAIN_"], encoding="utf-8"))


def _lut(rows: NDArray[np.floating]) -> ImageFilter.Color3DLUT:
    """Pillow takes up to 65 points a side, so a finer table is sampled."""
    size = round(len(rows) ** (1 / 3))
    kept = np.linspace(0, size - 1, min(size, 65))
    table = map_coordinates(
        rows.reshape(size, size, size, 3), np.meshgrid(kept, kept, kept, range(3), indexing="ij"), order=1
    )
    return ImageFilter.Color3DLUT(len(kept), table.astype(np.float32))


def looked_up(lut: ImageFilter.Color3DLUT, photo: Pixels) -> Pixels:
    return np.asarray(Image.fromarray(photo).filter(lut))


def read(path: Path, side: int = _SIDE) -> Pixels:
    image = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
    return np.asarray(ImageOps.contain(image, (side, side), Image.LANCZOS) if max(image.size) > side else image)


def color_figures(result: Pixels, truth: Pixels) -> Figures:
    found, true = (rgb2lab(each).reshape(-1, 3) for each in (result, truth))
    errors = np.hypot(*(found - true)[:, 1:].T)
    figures = {"error": errors.mean(), "a20": 100 * np.mean(errors < 20), "a40": 100 * np.mean(errors < 40)}
    for prefix, lab in {"": found, "true_": true}.items():
        lightness, colors = lab[::7, 0], lab[::7, 1:].T
        # What a cubic in L* explains is toning, so sepia has chroma and no variety.
        untoned = [each - np.polynomial.Polynomial.fit(lightness, each, 3, [0, 100])(lightness) for each in colors]
        figures |= {f"{prefix}chroma": np.hypot(*colors).mean(), f"{prefix}variety": np.hypot(*untoned).mean()}
    return figures


def color_cells(photos: Iterable[Figures]) -> list[str]:
    """Means over the photos. Chroma and variety are relative to the originals'."""
    figures = list(photos)
    means = {name: np.mean([each[name] for each in figures]) for name in figures[0]}
    ratios = [f"{means[name] / means[f'true_{name}']:.2f}" for name in ("chroma", "variety") if name in means]
    return [f"{means['error']:.2f}", f"{means['a20']:.1f}", f"{means['a40']:.1f}", *ratios]


def difference_cell(results: Sequence[Pixels], truths: Sequence[Pixels]) -> str:
    return mean_cell(list(map(looks.difference, results, truths)))


def mean_cell(values: Sequence[float] | NDArray[np.floating]) -> str:
    return f"{np.mean(values):.2f}" if np.size(values) else ""


def main() -> int:
    sections = {each.__name__: each for each in (colorizing, alone, likeness, restoring, matching, printing)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER")
    add("--only", nargs="+", choices=sections, default=list(sections), help="the sections to measure")
    add("--rows", nargs="+", choices=_COLORIZING_ROWS, default=list(_COLORIZING_ROWS), help="of the section colorizing")
    add("--retint", type=Path, default=installed_retint(), metavar="PATH", help="the `retint` command under test")
    add("--skin-label", type=int, default=41, metavar="N", help="(default 41, as in Clothing Co-Parsing)")
    options = parser.parse_args()
    if not options.folder.is_dir():
        parser.error(f"{options.folder} is not a folder")
    failed = False
    for name in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                sections[name](Bench(options, Path(scratch)))
            except RuntimeError as error:
                failed = True
                print(f"{name} failed. {error}", file=sys.stderr)
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
