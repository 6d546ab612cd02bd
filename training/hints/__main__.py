"""python -m training.hints FOLDER:VIEWS:MASKED... --work WORK: make the object decoder and the hint network.

The folders and WORK are those that `python -m training` was given. Run it again to resume.
"""

from argparse import ArgumentParser
from itertools import islice
from pathlib import Path

from safetensors.numpy import load_file
from tqdm import tqdm

from retint.colorization import hint_propagation
from retint.colorization.pretrained import posterior_of
from retint.vision import objects
from training.descent import use_one_core
from training.extraction import fit_views, prior_of_view, write_arrays
from training.hints.estimates import STRIDE, estimate_of, find_scenes, steered_estimates
from training.hints.export import export
from training.hints.fitting import fit
from training.hints.masks import label, worn_copy
from training.views import beside

use_one_core()
parser = ArgumentParser(description=__doc__)
parser.add_argument("folders", nargs="+", help="how many of its photos to use, and how many of those get masks")
parser.add_argument("--work", type=Path, required=True)
parser.add_argument("--steps", type=int, default=6500, help="of 36 views each")
parser.add_argument("--scenes", type=int, default=200, help="groups of like photos that get estimates with references")
parser.add_argument("--decoder", type=Path, default=objects.WEIGHTS)
parser.add_argument("--network", type=Path, default=hint_propagation.WEIGHTS)
arguments = parser.parse_args()

for folder, used, masked in (each.rsplit(":", 2) for each in arguments.folders):
    for index, view in enumerate(tqdm(fit_views(Path(folder), arguments.work / "features")[: int(used)], folder)):
        estimate, masks, worn = (
            beside(view.path, arguments.work / "hints" / store) for store in ("estimates", "masks", "worn")
        )
        if not estimate.exists():
            write_arrays(estimate, estimate_of(posterior_of(prior_of_view(load_file(view.path), STRIDE))))
        if index < int(masked) and not masks.exists():
            write_arrays(masks, label(view))
        if index < int(masked) and not worn.exists():
            write_arrays(worn, worn_copy(view, load_file(masks)))

# A photo's other views would be references that are too good.
firsts = sorted((arguments.work / "hints" / "estimates").glob("*/*-0.view"))
scenes = find_scenes([beside(each, arguments.work / "features") for each in firsts])
steered = arguments.work / "hints" / "steered"
for scene in tqdm(list(islice(scenes, arguments.scenes)), "scenes"):
    if not beside(scene[-1], steered).exists():
        for path, arrays in steered_estimates(scene):
            write_arrays(beside(path, steered), arrays)
export(fit(arguments.work, arguments.steps), arguments.decoder, arguments.network)
