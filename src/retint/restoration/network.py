"""Running the restoration network. `training/restoration` defines it, and docs/restoration-model.md describes it."""

from dataclasses import dataclass
from pathlib import Path

from retint.color.lut import Lut, identity_table
from retint.core.arrays import Floats
from retint.restoration.sampling import Samples, channel_quantiles
from retint.vision.runtime import Network

WEIGHTS = Path(__file__).with_suffix(".onnx")
TABLE_SIZE = 33

_network = Network(WEIGHTS)


@dataclass(frozen=True)
class Correction:
    """What the network makes of a photo."""

    lut: Lut
    """For sRGB."""
    sound: float
    """The probability that nothing is wrong with it."""


def predict_correction(samples: Samples, palette: Floats) -> Correction:
    nodes = identity_table(TABLE_SIZE)
    restored, (sound, *_) = _network(
        colors=samples.colors,
        neighbors=samples.neighbors,
        weights=samples.weights,
        prior=samples.probabilities,
        palette=palette,
        quantiles=channel_quantiles(samples.colors.T, samples.weights),
        queries=nodes.reshape(-1, 3),
    )
    return Correction(Lut(restored.reshape(nodes.shape)), float(sound))
