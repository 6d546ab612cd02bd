"""Model-labelled masks: what Segment Anything 2.1 (Ravi et al., 2024) finds at a few spots of a view, in colour."""

from functools import cache
from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file
from torch.nn import functional

from retint.colorization.pretrained import posterior_of
from retint.core.arrays import Array
from retint.vision.filters import resize
from training.augmentation import simulate_old_print
from training.extraction import View, arrays_of, crop_of, prior_of_view
from training.hints.estimates import STRIDE, estimate_of

_TEACHER = "facebook/sam2.1-hiera-tiny"
_SIDE = 448
"""The teacher's own 1024 takes six times as long, and the views have only 280 pixels."""
_SPOTS = 16
_BATTERED_SHARE = 0.4
_MEAN, _DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


@torch.no_grad()
def label(view: View) -> dict[str, Array]:
    """For each spot, the teacher's three masks on the view's grey, as packed bits, and its own scores of them."""
    rng = view.generator()
    photo, arrays = crop_of(view, rng), load_file(view.path)
    shape = arrays["grey"].shape
    # People hint where the prior is unsure.
    prior = prior_of_view(arrays, stride=3.5)
    variance = prior.probabilities @ np.square(prior.palette).sum(1) - np.square(prior.mean).sum(-1)
    weights = resize(variance, shape).ravel().clip(20, 600).astype(float) ** 1.5
    spots = rng.choice(weights.size, _SPOTS, p=weights / weights.sum())
    places = (np.column_stack(np.unravel_index(spots, shape)) + 0.5) / shape

    pixels = torch.from_numpy((resize(photo, (_SIDE, _SIDE)) - _MEAN) / _DEVIATION).permute(2, 0, 1)[None]
    points = torch.from_numpy(places[:, ::-1] * _SIDE).float()[None, :, None]
    with torch.autocast("cpu", torch.bfloat16):
        found = _teacher()(pixels.bfloat16(), points, torch.ones(1, _SPOTS, 1, dtype=torch.long))
    masks = functional.interpolate(found.pred_masks[0].float(), shape, mode="bilinear") > 0
    return {"masks": np.packbits(masks.flatten(2), -1), "scores": found.iou_scores[0].float().numpy()}


def worn_copy(view: View, labels: dict[str, Array]) -> dict[str, Array]:
    """The view mirrored and aged anew, often with many cracks, and its masks. It costs a sixth of a new label."""
    rng = view.generator()
    photo = np.ascontiguousarray(crop_of(view, rng)[:, ::-1])
    rng = rng.spawn(1)[0]
    arrays = arrays_of(photo, simulate_old_print(photo, rng, battered=rng.random() < _BATTERED_SHARE))
    masks = np.unpackbits(labels["masks"], -1, arrays["grey"].size).reshape(_SPOTS, 3, *arrays["grey"].shape)
    mirrored = {"masks": np.packbits(masks[..., ::-1].reshape(_SPOTS, 3, -1), -1), "scores": labels["scores"]}
    return arrays | mirrored | estimate_of(posterior_of(prior_of_view(arrays, STRIDE)))


@cache
def _teacher() -> Any:
    from transformers import Sam2Config, Sam2Model

    config = Sam2Config.from_pretrained(_TEACHER)
    config.prompt_encoder_config.image_size = _SIDE
    config.vision_config.backbone_config.image_size = [_SIDE, _SIDE]
    config.vision_config.backbone_feature_sizes = [[_SIDE // stride] * 2 for stride in (4, 8, 16)]
    return Sam2Model.from_pretrained(_TEACHER, config=config).eval().bfloat16()
