"""The nodes on arrays, with stand-ins for PyTorch and for the parts of ComfyUI that they call."""

import importlib.util
import inspect
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from picture_files import distance
from PIL import Image
from scenes import DUSK, SAND, color_error, greyed, landscape

import retint

FOLDER = Path(__file__).parents[2] / "integrations" / "comfyui"


class Tensor(np.ndarray):
    detach = cpu = float = lambda self: self

    def numpy(self):
        return np.asarray(self)


class CancelledError(Exception):
    pass


@pytest.fixture
def comfy(tmp_path, monkeypatch):
    state = SimpleNamespace(progress=[], cancel_after=np.inf, folders={})

    def check():
        if len(state.progress) >= state.cancel_after:
            raise CancelledError

    bar = SimpleNamespace(update_absolute=lambda done, total: state.progress.append((done, total)))
    utils = SimpleNamespace(ProgressBar=lambda total: bar)
    management = SimpleNamespace(throw_exception_if_processing_interrupted=check)
    modules = {
        "torch": SimpleNamespace(from_numpy=lambda array: array.view(Tensor)),
        "comfy": SimpleNamespace(utils=utils, model_management=management),
        "comfy.utils": utils,
        "comfy.model_management": management,
        "folder_paths": SimpleNamespace(
            models_dir=str(tmp_path),
            add_model_folder_path=state.folders.__setitem__,
            get_filename_list=lambda kind: [path.name for path in Path(state.folders[kind]).glob("*")],
            get_full_path=lambda kind, name: str(Path(state.folders[kind], name)),
            get_output_directory=lambda: str(tmp_path / "luts"),
            get_save_image_path=lambda prefix, folder: (folder, prefix, 1, "", prefix),
        ),
    }
    (tmp_path / "luts").mkdir()
    spec = importlib.util.spec_from_file_location("retint-nodes", FOLDER / "__init__.py")
    package = importlib.util.module_from_spec(spec)
    with monkeypatch.context() as patch:  # only while importing, because other libraries look for torch
        for name, module in (modules | {spec.name: package}).items():
            patch.setitem(sys.modules, name, module)
        spec.loader.exec_module(package)
    del sys.modules["retint-nodes.nodes"], sys.modules["retint-nodes.host"]
    state.nodes = package.NODE_CLASS_MAPPINGS

    def run(title, **inputs):
        """As ComfyUI does: every widget has its default, or the first of its choices."""
        node = state.nodes[f"Retint{title}"]
        for name, (kind, *options) in node.INPUT_TYPES()["required"].items():
            if name not in inputs:
                inputs[name] = kind[0] if isinstance(kind, list) else options[0]["default"]
        return getattr(node(), node.FUNCTION)(**inputs)

    state.run = run
    return state


def batch(*pictures):
    return (np.stack(pictures) / np.float32(255)).view(Tensor)


def grey_batch(*pictures):
    return batch(*(np.dstack([greyed(each)] * 3) for each in pictures))


def right_half():
    return (np.indices((1, 96, 128))[2] >= 64).astype(np.float32).view(Tensor)


def test_each_node_takes_the_inputs_that_it_declares(comfy):
    assert len(comfy.nodes) == 7
    for node in comfy.nodes.values():
        declared = node.INPUT_TYPES()
        parameters = inspect.signature(getattr(node(), node.FUNCTION)).parameters
        assert {name for name, each in parameters.items() if each.default is each.empty} == set(declared["required"])
        assert {name for name, each in parameters.items() if each.default is None} == set(declared.get("optional", ()))


@pytest.mark.parametrize("film", [False, True])
def test_colorize_takes_the_colours_of_its_references(comfy, backbone, film):
    truth = landscape(9, DUSK, SAND)
    references = batch(*(landscape(seed, DUSK, SAND) for seed in range(3)))
    (result,) = comfy.run("Colorize", image=grey_batch(truth, truth), references=references, film=film)
    assert (result.shape, result.dtype) == ((2, 96, 128, 3), np.float32)
    assert color_error(result[1], truth) < 0.6 * color_error(grey_batch(truth)[0], truth)
    assert comfy.progress[-1] == (2, 2)


def test_colorize_needs_no_references_and_follows_hints(comfy, backbone):
    grey, layer = grey_batch(landscape(0)), np.zeros((96, 128, 4), np.uint8)
    layer[8:16, 40:80] = 220, 60, 40, 255
    (plain,), (hinted,) = comfy.run("Colorize", image=grey), comfy.run("Colorize", image=grey, hints=batch(layer))
    assert np.array_equal(plain[0], retint.colorize(np.asarray(grey[0])))
    assert hinted[0, 12, 60, 0] - hinted[0, 12, 60, 2] > 0.3 > plain[0, 12, 60, 0] - plain[0, 12, 60, 2]


def test_restore_gives_what_the_library_does(comfy, backbone, examples):
    faded = batch(np.asarray(Image.open(examples / "faded.jpg").reduce(3)))
    (result,) = comfy.run("Restore", image=faded, strength=0.8)
    assert np.array_equal(result[0], retint.restore(np.asarray(faded[0]), strength=0.8))
    assert distance(result, faded) > 0.02


def test_recolor_takes_a_spot_or_a_mask_and_a_code_or_a_swatch(comfy, backbone):
    image, navy = landscape(0), np.full((8, 8, 3), (31, 58, 104), np.uint8)
    image[30:70, 40:90] = 200, 30, 30
    mask = (image == (200, 30, 30)).all(2)[None].astype(np.float32).view(Tensor)
    for inputs in ({"x": 60, "y": 50}, {"only": mask, "swatch": batch(navy), "color": "white"}):
        (result,) = comfy.run("Recolor", image=batch(image), **inputs)
        assert distance(result[0, 45:53, 60:68], batch(navy)[0]) < 0.02
        assert distance(result[0, :20], batch(image)[0, :20]) < 0.002


def test_match_with_two_masks_changes_what_the_library_does(comfy, backbone):
    image, like, half = batch(landscape(0)), batch(landscape(1, DUSK, SAND)), right_half()
    result, _ = comfy.run("Match", image=image, reference=like, mask=half, reference_mask=half)
    assert np.array_equal(result, retint.match(image, like=like, mask=half, like_mask=half))


def test_match_pairs_frames_with_their_references_or_fits_once(comfy, backbone):
    image = landscape(0)
    images, references = batch(image, image), batch(image // 2, image // 2 + 100)
    paired, first = comfy.run("Match", image=images, reference=references, fit="image i to reference i")
    assert distance(paired, references) < 0.02
    assert np.array_equal(first.apply(np.asarray(images[0])), paired[0])
    together, look = comfy.run("Match", image=references, reference=images[:1], fit="one fit for the batch")
    assert np.array_equal(look.apply(np.asarray(references)), together)
    apart, _ = comfy.run("Match", image=references, reference=images[:1])
    assert distance(apart, images) < 0.03 < distance(together, images)
    with pytest.raises(retint.UsageError, match="2 items for 3"):
        comfy.run("Match", image=batch(image, image, image), reference=references, fit="image i to reference i")


def test_match_follows_masks_for_the_batch_or_for_each_image(comfy, backbone):
    images, half = batch(landscape(0), landscape(0)), right_half()
    only = np.concatenate([half, 1 - half]).view(Tensor)
    result, _ = comfy.run("Match", image=images, reference=images[:1] / 2, mask=half, reference_mask=half, only=only)
    assert np.array_equal(result[0, :, :63], images[0, :, :63])
    assert np.array_equal(result[1, :, 65:], images[1, :, 65:])
    assert distance(result[0, :, 65:], images[0, :, 65:] / 2) < 0.03


def test_a_saved_lut_is_loaded_and_applied(comfy):
    images = batch(landscape(0), landscape(1))
    look = retint.ColorMap.fit(landscape(0), like=landscape(0) // 2, method="paper")
    assert comfy.run("SaveLut", map=look, lut_size=65)["ui"]["text"] == ["retint_00001_.cube"]
    (loaded,) = comfy.run("LoadLut")
    (result,) = comfy.run("ApplyLut", image=images, map=loaded)
    assert distance(result, look.apply(np.asarray(images))) < 1e-4 < distance(result, images)


def test_cancelling_stops_a_batch_early(comfy):
    look, comfy.cancel_after = retint.ColorMap.fit(landscape(0), like=landscape(1), method="paper"), 2
    with pytest.raises(CancelledError):
        comfy.run("ApplyLut", image=batch(*[landscape(0)] * 9), map=look)
    assert comfy.progress == [(1, 9), (2, 9)]
