"""python -m training.hints FOLDER:VIEWS:MASKED... --work WORK: make the object decoder and the hint network.

The folders and WORK are those that `python -m training` was given. Run it again to resume.
"""

from argparse import ArgumentParser
from pathlib import Path

from safetensors.numpy import load_file
from tqdm import tqdm

from retint.colorization import hint_propagation
from retint.vision import objects
from training.descent import use_one_core
from training.extraction import fit_views, prior_of_view, write_arrays
from training.hints.estimates import STRIDE, estimate_of
from training.hints.export import export
from training.hints.fitting import fit
from training.hints.masks import label, worn_copy
from training.views import beside

use_one_core()
parser = ArgumentParser(description=__doc__)
parser.add_argument("folders", nargs="+", help="how many of its photos to use, and how many of those get masks")
parser.add_argument("--work", type=Path, required=True)
parser.add_argument("--steps", type=int, default=6500, help="of 24 views each")
parser.add_argument("--decoder", type=Path, default=objects.WEIGHTS)
parser.add_argument("--network", type=Path, default=hint_propagation.WEIGHTS)
arguments = parser.parse_args()

for folder, used, masked in (each.rsplit(":", 2) for each in arguments.folders):
    for index, view in enumerate(tqdm(fit_views(Path(folder), arguments.work / "features")[: int(used)], folder)):
        estimate, masks, worn = (
            beside(view.path, arguments.work / "hints" / store) for store in ("estimates", "masks", "worn")
        )
        if not estimate.exists():
            write_arrays(estimate, estimate_of(prior_of_view(load_file(view.path), STRIDE)))
        if index < int(masked) and not masks.exists():
            write_arrays(masks, label(view))
        if index < int(masked) and not worn.exists():
            write_arrays(worn, worn_copy(view, load_file(masks)))
export(fit(arguments.work, arguments.steps), arguments.decoder, arguments.network)
