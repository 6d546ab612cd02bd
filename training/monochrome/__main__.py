"""python -m training.monochrome FOLDER...: fit the network that tells monochrome pictures from colour ones.

The shipped weights are from 9,000 photos of COCO, Flickr8k, CelebA, Clothing Co-Parsing and ImageNet.
"""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from retint.vision.monochrome import WEIGHTS
from training.monochrome.examples import make_examples
from training.monochrome.fitting import fit

parser = ArgumentParser(description=__doc__)
parser.add_argument("folders", nargs="+", metavar="FOLDER", type=Path, help="colour photos")
parser.add_argument("--photos", type=int, default=9000, help="how many of them to use")
parser.add_argument("--output", type=Path, default=WEIGHTS)
arguments = parser.parse_args()

statistics, in_color = make_examples(arguments.folders, arguments.photos, np.random.default_rng(0))
save_file(fit(statistics, in_color), arguments.output)
