"""Retint beside other programs and libraries, and beside fixed limits. Each function is a part of the run."""

import shutil
import sys
from collections.abc import Iterator
from functools import partial

import numpy as np
from material import Material
from measuring import Cost, Row, call, faster, in_seconds, process, race, within
from PIL import Image, ImageFilter

import retint
from retint.colorization.color_forest import ColorForest, Example
from retint.colorization.settings import ForestSettings
from retint.core.threads import thread_count
from retint.forest.nodes import Test
from retint.forest.stack import Stack
from retint.vision.backbone import load_backbone
from retint.vision.components import k_means, nearest
from retint.vision.filters import resize, scaled_shape, shape_of_area
from retint.vision.planes import local_planes, stretched
from retint.vision.prior import TOKENS
from retint.vision.weights import REPOSITORY, REVISION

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
_FRAMES, _FRAME_RATE = 250, 25
_ROUNDS_IN_MEMORY = 7


def forest(material: Material) -> Iterator[Row]:
    from sklearn.ensemble import ExtraTreesRegressor

    labs = [retint.Picture.open(material.pixels(0.1, number)).preview(384).lab for number in range(10)]
    shape = scaled_shape(labs[0].shape, 160)
    planes = np.stack([local_planes(stretched(lab[..., 0].copy()), shape) for lab in labs])
    planes = (255 * (planes - planes.min((0, 1, 2))) / np.ptp(planes, axis=(0, 1, 2))).astype(np.uint8)
    colors = np.stack([resize(lab[..., 1:], shape) for lab in labs])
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

    training = race(lambda: call(fit), lambda: call(lambda: peer.fit(rows, wanted)), rounds=material.rounds + 1)
    ours = fitted[0]
    guesses = ours.probabilities(test) @ ours.palette, peer.predict(test_rows)
    errors = " against ".join(f"{np.linalg.norm(guess - truth, axis=1).mean():.1f}" for guess in guesses)
    yield faster(f"forest training, beside ExtraTrees (error {errors})", *training, 2)
    leaves = f"{ours.trees.leaf_count} against {sum(tree.get_n_leaves() for tree in peer.estimators_)} leaves"
    routing = race(
        lambda: call(lambda: ours.trees.leaves(train)), lambda: call(lambda: peer.apply(rows)), rounds=_ROUNDS_IN_MEMORY
    )
    yield faster(f"forest prediction, pixel to leaf, beside ExtraTrees ({leaves})", *routing, 4)


def backbone(material: Material) -> Iterator[Row]:
    import torch
    from transformers import Dinov2Model

    torch.set_num_threads(thread_count())
    model = Dinov2Model.from_pretrained(REPOSITORY, revision=REVISION)
    picture = resize(material.pixels(0.3), (336, 448)).astype(np.float32) / 255
    tensor, ours = torch.from_numpy(picture).permute(2, 0, 1)[None], load_backbone()
    with torch.inference_mode():
        costs = race(
            lambda: call(lambda: ours.tokens(picture)), lambda: call(lambda: model(tensor)), rounds=_ROUNDS_IN_MEMORY
        )
    yield faster("backbone, 768 tokens, warm, beside transformers", *costs, 4)


def transformers(material: Material) -> Iterator[Row]:
    references, photos = material.references(), material.photos(0.3, 8, "grey")
    costs = race(
        partial(process, material.retint, "colorize", photos, "--like", references, *material.output("steered")),
        partial(process, sys.executable, "-c", TRANSFORMERS, *shape_of_area((2, 3), TOKENS), references, photos),
        rounds=1,
    )
    yield faster("colorize, 15 references and 8 photos, beside transformers' backbone alone", *costs, 1.5)


def film(material: Material) -> Iterator[Row]:
    words = "colorize", material.film(1080, _FRAMES), *material.output("out.mp4")
    (cost,) = race(partial(process, material.retint, *words), rounds=material.rounds)
    duration = _FRAMES / _FRAME_RATE
    shown = in_seconds(cost.seconds), in_seconds(duration), f"{duration / cost.seconds:.2f}×"
    what = f"colorize alone, {_FRAMES} frames of 1080p, beside their running time"
    yield Row(what, *shown, "≥ 1×", cost.seconds <= duration)


def restore(material: Material) -> Iterator[Row]:
    """Both write JPEGs of quality 92. `--force` keeps Retint from saving time on a photo that it finds sound."""
    folder, stretched_folder = material.photos(12, 12, "faded"), material.folder / "stretched"
    stretched_folder.mkdir()
    mogrify = ("magick", "mogrify") if shutil.which("magick") else ("mogrify",)
    stretch = "-path", stretched_folder, "-channel", "RGB", "-contrast-stretch", "0.5%x0.5%", "-quality", 92
    costs = race(
        partial(process, material.retint, "restore", folder, "--force", "--quality", 92, *material.output("restored")),
        partial(process, *mogrify, *stretch, *folder.iterdir()),
        rounds=material.rounds,
    )
    yield faster("restore, a folder of twelve 12 MP JPEGs, beside ImageMagick's contrast stretch", *costs, 2)


def match(material: Material) -> Iterator[Row]:
    source, reference = material.photo(12), material.photo(12, "graded")
    ours, theirs = race(
        partial(process, material.retint, "match", source, "--like", reference, *material.output()),
        partial(process, sys.executable, "-c", COLOR_MATCHER, "-s", source, "-r", reference, "-m", "mkl"),
        rounds=material.rounds + 1,
    )
    yield faster("match, 12 MP JPEG, beside color-matcher's MKL", ours, theirs, 4)
    ratio = theirs.megabytes / ours.megabytes
    yield Row(
        "its memory", f"{ours.megabytes:.0f} MB", f"{theirs.megabytes:.0f} MB", f"{ratio:.1f}×", "≥ 3×", ratio >= 3
    )


def apply(material: Material) -> Iterator[Row]:
    look, pixels = retint.load(material.look), material.pixels(12)
    table = np.loadtxt([line for line in material.look.read_text().splitlines() if line[:1].isdigit()])
    image, lut = Image.fromarray(pixels), ImageFilter.Color3DLUT(round(len(table) ** (1 / 3)), table.astype("f"))
    costs = race(
        lambda: call(lambda: look.apply(pixels)), lambda: call(lambda: image.filter(lut)), rounds=_ROUNDS_IN_MEMORY
    )
    yield faster("apply, 12 MP in memory, beside Pillow's Color3DLUT", *costs, 4)

    folder = material.photos(12, 12, "faded")

    def with_ffmpeg() -> Cost:
        words = "-vf", f"lut3d={material.look}", "-q:v", 2, material.folder / "out.jpg"
        costs = [process("ffmpeg", "-y", "-i", file, *words) for file in folder.iterdir()]
        return Cost(sum(each.seconds for each in costs), sum(each.processor_seconds for each in costs))

    ours = partial(process, material.retint, "apply", material.look, folder, *material.output("applied"))
    costs = race(ours, with_ffmpeg, rounds=material.rounds)
    yield faster("apply, a folder of twelve 12 MP JPEGs, beside ffmpeg's lut3d", *costs, 2)


def megapixels(material: Material) -> Iterator[Row]:
    sizes = 12, 100

    def milliseconds(small: Cost, large: Cost) -> float:
        return 1000 * (large.seconds - small.seconds) / (sizes[1] - sizes[0])

    for kind, words in {"grey": ("colorize",), "colour": ("apply", material.look)}.items():
        files = [material.photo(size, kind) for size in sizes]
        commands = [(material.retint, *words, file, *material.output()) for file in files]
        commands += [(sys.executable, "-c", COPY, file, material.folder / "out.jpg") for file in files]
        costs = race(*(partial(process, *each) for each in commands), rounds=material.rounds)
        ours, theirs = milliseconds(*costs[:2]), milliseconds(*costs[2:])
        what = f"each further megapixel in {words[0]}, beside decoding and encoding with pyvips"
        yield Row(
            what, f"{ours:.1f} ms", f"{theirs:.1f} ms", f"{ours / theirs:.1f}× the time", "≤ 2×", ours <= 2 * theirs
        )


def start(material: Material) -> Iterator[Row]:
    importing = material.retint.with_name("python"), "-c", "import retint"
    for what, words in {"retint --help": (material.retint, "--help"), "import retint": importing}.items():
        yield within(what, min(process(*words) for _ in range(3)).seconds, 0.2)


PARTS = backbone, film, restore, match, forest, transformers, apply, megapixels, start
