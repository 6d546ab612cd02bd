"""Retint beside its peers. Each function yields rows of: what, ours, theirs, the ratio and its target."""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from material import Material
from measuring import Cost, call, process, program, race
from PIL import Image, ImageFilter
from sklearn.ensemble import ExtraTreesRegressor

import retint
from retint.colorization.color_forest import ColorForest, Example
from retint.colorization.grey_image import GreyImage
from retint.colorization.settings import ForestSettings
from retint.core.threads import thread_count
from retint.forest.nodes import Test
from retint.forest.stack import Stack
from retint.vision.backbone import load_backbone
from retint.vision.components import k_means, nearest
from retint.vision.filters import resize, shape_of_area
from retint.vision.planes import local_planes
from retint.vision.weights import REPOSITORY, REVISION

RETINT = program("retint")

TRANSFORMERS = f"""
import sys, pathlib, numpy, torch
from PIL import Image
from transformers import Dinov2Model
model = Dinov2Model.from_pretrained({REPOSITORY!r}, revision={REVISION!r}, local_files_only=True)
rows, columns = map(int, sys.argv[1:3])
with torch.inference_mode():
    for path in (path for folder in sys.argv[3:] for path in pathlib.Path(folder).iterdir()):
        pixels = numpy.asarray(Image.open(path).convert("RGB").resize((14 * columns, 14 * rows)), "f") / 255
        model(torch.from_numpy(pixels).permute(2, 0, 1)[None])
"""
COLOR_MATCHER = "from color_matcher.bin.cli import main; main()"  # its own script exits with 1 on success
COPY = """
import sys, pyvips
pyvips.Image.new_from_file(sys.argv[1], access="sequential").colourspace("srgb").jpegsave(sys.argv[2], Q=95)
"""


@dataclass(frozen=True)
class Row:
    what: str
    ours: str
    theirs: str
    result: str
    target: str
    met: bool


def faster(what: str, ours: Cost, theirs: Cost, times: float) -> Row:
    ratio = theirs.seconds / ours.seconds
    return Row(
        what,
        f"{ours.seconds:.3f} s",
        f"{theirs.seconds:.3f} s",
        f"{ratio:.1f}×",
        f"≥ {times}×",
        ratio >= times,
    )


def forest(material: Material) -> Iterator[Row]:
    labs = [retint.Picture.open(material.pixels(0.1, number)).preview(384).lab for number in range(10)]
    views = [GreyImage.of(lab[..., 0].copy(), 160, worn=False) for lab in labs]
    planes = np.stack([local_planes(view.grey, view.shape) for view in views])
    planes = (255 * (planes - planes.min((0, 1, 2))) / np.ptp(planes, axis=(0, 1, 2))).astype(np.uint8)
    colors = np.stack([resize(lab[..., 1:], view.shape) for lab, view in zip(labs, views, strict=True)])
    train, test = (Stack([np.vstack(part)]) for part in (planes[:7], planes[7:]))
    wanted, truth = colors[:7].reshape(-1, 2), colors[7:].reshape(-1, 2)
    pixels = np.arange(len(wanted))
    rows, test_rows = (
        train.reads(pixels)[:, :-2].astype(np.float32),
        test.reads(np.arange(len(truth)))[:, :-2].astype(np.float32),
    )

    settings = ForestSettings(trees=16, samples=60_000, candidates=12, min_samples=16, min_gain=0, max_depth=64)
    peer = ExtraTreesRegressor(
        16, max_features=12, min_samples_split=16, bootstrap=True, max_samples=60_000, n_jobs=thread_count()
    )
    fitted: list[ColorForest] = []

    def fit() -> None:
        palette, _ = k_means(wanted[::20], 48, np.random.default_rng(0))
        example = Example(train, pixels, wanted, nearest(wanted, palette))
        fitted.append(ColorForest.fit([lambda: example], palette, settings, 0, tests=(Test.READ,)))

    training = race(lambda: call(fit), lambda: call(lambda: peer.fit(rows, wanted)))
    ours = fitted[0]
    guesses = ours.probabilities(test) @ ours.palette, peer.predict(test_rows)
    errors = " against ".join(f"{np.linalg.norm(guess - truth, axis=1).mean():.1f}" for guess in guesses)
    yield faster(f"forest training, beside ExtraTrees (error {errors})", *training, 2)
    leaves = f"{ours.trees.leaf_count} against {sum(tree.get_n_leaves() for tree in peer.estimators_)} leaves"
    routing = race(lambda: call(lambda: ours.trees.leaves(train)), lambda: call(lambda: peer.apply(rows)), rounds=7)
    yield faster(f"forest prediction, pixel to leaf, beside ExtraTrees ({leaves})", *routing, 4)


def backbone(material: Material) -> Iterator[Row]:
    import torch
    from transformers import Dinov2Model

    torch.set_num_threads(thread_count())
    model = Dinov2Model.from_pretrained(REPOSITORY, revision=REVISION)
    picture = resize(material.pixels(0.3), (336, 448)).astype(np.float32) / 255
    tensor, ours = torch.from_numpy(picture).permute(2, 0, 1)[None], load_backbone()
    with torch.inference_mode():
        costs = race(lambda: call(lambda: ours.tokens(picture)), lambda: call(lambda: model(tensor)), rounds=7)
    yield faster("backbone, 768 tokens, warm, beside transformers", *costs, 1.5)


def colorize(material: Material) -> Iterator[Row]:
    references, photos = material.references(), material.photos(0.3, range(8), grey=True)
    words = "colorize", photos, "--like", references, "-o", material.folder / "out", "--overwrite"
    costs = race(
        lambda: process(RETINT, *words),
        lambda: process(sys.executable, "-c", TRANSFORMERS, *shape_of_area((2, 3), 700), references, photos),
    )
    yield faster("colorize, 15 references and 8 photos, uncached, beside transformers' backbone alone", *costs, 1.5)


def megapixels(material: Material) -> Iterator[Row]:
    out = material.folder / "out.jpg"
    verbs = {"colorize": ("colorize", "--model", material.model()), "apply": ("apply", material.look())}
    for verb, words in verbs.items():
        files = [material.photo(size, grey=verb == "colorize") for size in (12, 100)]
        commands = [(RETINT, *words, file, "-o", out, "--overwrite") for file in files]
        commands += [(sys.executable, "-c", COPY, file, out) for file in files]
        small, large, peer_small, peer_large = race(*(lambda each=each: process(*each) for each in commands))  # type: ignore[misc]
        ours, theirs = (
            (large.seconds - small.seconds) / 0.088,
            (peer_large.seconds - peer_small.seconds) / 0.088,
        )
        what = f"each further megapixel in {verb}, beside decoding and encoding with pyvips"
        yield Row(
            what,
            f"{ours:.1f} ms",
            f"{theirs:.1f} ms",
            f"{ours / theirs:.1f}× the time",
            "≤ 2×",
            ours <= 2 * theirs,
        )


def match(material: Material) -> Iterator[Row]:
    source, reference = material.photo(12), material.graded(12)
    ours, theirs = race(
        lambda: process(RETINT, "match", source, "--like", reference, "--overwrite"),
        lambda: process(sys.executable, "-c", COLOR_MATCHER, "-s", source, "-r", reference, "-m", "mkl"),
        rounds=2,
    )
    yield faster("match, 12 MP JPEG, beside color-matcher's MKL", ours, theirs, 3)
    ratio = theirs.megabytes / ours.megabytes
    yield Row(
        "its memory",
        f"{ours.megabytes:.0f} MB",
        f"{theirs.megabytes:.0f} MB",
        f"{ratio:.1f}×",
        "≥ 3×",
        ratio >= 3,
    )


def apply(material: Material) -> Iterator[Row]:
    look, pixels = retint.load(material.look()), material.pixels(12)
    table = np.loadtxt([line for line in material.look().read_text().splitlines() if line[:1].isdigit()])
    image, lut = (
        Image.fromarray(pixels),
        ImageFilter.Color3DLUT(round(len(table) ** (1 / 3)), table.astype("f")),
    )
    costs = race(lambda: call(lambda: look.apply(pixels)), lambda: call(lambda: image.filter(lut)), rounds=7)
    yield faster("apply, 12 MP in memory, beside Pillow's Color3DLUT", *costs, 4)

    folder, out = material.photos(12, range(12)), material.folder / "applied"
    words = "-vf", f"lut3d={material.look()}", "-q:v", 2, material.folder / "out.jpg"
    costs = race(
        lambda: process(RETINT, "apply", material.look(), folder, "-o", out, "--overwrite"),
        lambda: Cost(sum(process("ffmpeg", "-y", "-i", file, *words).seconds for file in folder.iterdir())),
        rounds=2,
    )
    yield faster("apply, a folder of twelve 12 MP JPEGs, beside ffmpeg's lut3d", *costs, 2)


def start(material: Material) -> Iterator[Row]:
    for what, words in {
        "retint --help": (RETINT, "--help"),
        "import retint": (sys.executable, "-c", "import retint"),
    }.items():
        seconds = min(process(*words) for _ in range(3)).seconds
        yield Row(what, f"{seconds:.3f} s", "", "", "< 0.2 s", seconds < 0.2)
    words = (
        "colorize",
        material.photo(0.3, grey=True),
        "--like",
        material.photos(0.3, range(6)),
        "--overwrite",
    )
    with tempfile.TemporaryDirectory() as compiled:
        first, second = (process(RETINT, *words, environment={"NUMBA_CACHE_DIR": compiled}) for _ in range(2))
    says_so = "Compiling" in first.stderr and "Compiling" not in second.stderr
    what = "the first colorize after installing, beside the second"
    yield Row(
        what,
        f"{first.seconds:.1f} s",
        f"{second.seconds:.1f} s",
        "",
        "< 20 s",
        first.seconds < 20 and says_so,
    )


RACES = forest, backbone, colorize, megapixels, match, apply, start
