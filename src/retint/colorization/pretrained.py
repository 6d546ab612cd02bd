"""Colorizing with no references, by the prior alone."""

from dataclasses import dataclass

from retint.colorization.posterior import Boldness, ColorPosterior
from retint.core.arrays import Floats
from retint.vision.objects import ObjectMap
from retint.vision.planes import stretched
from retint.vision.prior import TOKENS, PriorPrediction, predict_prior

_BOLDNESS = Boldness(chroma=1.3, variety=0.265, red_discount=0.8, skin_discount=0.15)
_STRIDE = 1.5
"""Nearly five cells along a patch's side. With fewer, small faces lose their colour to their surroundings."""


@dataclass(frozen=True)
class PretrainedMethod:
    def predict(self, lab: Floats, *, detail: int) -> ColorPosterior:
        return posterior_of(prior_of(lab, detail))


def posterior_of(prior: PriorPrediction) -> ColorPosterior:
    return ColorPosterior(ObjectMap.from_prior(prior), prior.probabilities, prior.palette, _BOLDNESS)


def prior_of(lab: Floats, detail: int = 1) -> PriorPrediction:
    return predict_prior(stretched(lab[..., 0].copy()), tokens=TOKENS * detail**2, stride=_STRIDE)
