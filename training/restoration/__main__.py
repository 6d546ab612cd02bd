"""python -m training.restoration --work WORK: make the restoration network from the prior's views. It resumes."""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import torch

from retint.restoration.network import WEIGHTS
from training.restoration.export import export
from training.restoration.fitting import fit
from training.restoration.samples import prepare
from training.views import list_views

parser = ArgumentParser(description=__doc__)
parser.add_argument("--work", type=Path, required=True, help="the folder that `python -m training` filled")
parser.add_argument("--views", type=int, default=18_000, help="how many of its views to use (57 kB each)")
parser.add_argument("--steps", type=int, default=5_200, help="of 128 examples each")
parser.add_argument("--output", type=Path, default=WEIGHTS)
arguments = parser.parse_args()

torch.set_num_threads(1)  # the products are too small to share
samples = {}
for name in ("training", "validation"):
    views = list_views(arguments.work / "features", validation=name == "validation")
    chosen = np.random.default_rng(0).permutation(len(views))[: arguments.views]
    samples[name] = prepare([views[index] for index in chosen], arguments.work / "restoration" / name)
checkpoint = arguments.work / "restoration" / "checkpoint"
export(fit(samples["training"], samples["validation"], checkpoint, arguments.steps), arguments.output)
