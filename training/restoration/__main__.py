"""python -m training.restoration FOLDER... --work WORK: make the restoration network.

The folders and WORK are those that `python -m training` was given. Run it again to resume.
"""

from argparse import ArgumentParser
from pathlib import Path

from tqdm import tqdm

from retint.restoration.network import WEIGHTS
from training.descent import use_one_core
from training.extraction import fit_views, write_arrays
from training.restoration.export import export
from training.restoration.fitting import fit
from training.restoration.samples import samples_of, stack_samples
from training.views import beside, list_views

use_one_core()
parser = ArgumentParser(description=__doc__)
parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
parser.add_argument("--work", type=Path, required=True, help="each photo adds 70 kB to it, and as much to memory")
parser.add_argument("--steps", type=int, default=24_000, help="of 160 examples each")
parser.add_argument("--output", type=Path, default=WEIGHTS)
arguments = parser.parse_args()

store = arguments.work / "restoration" / "samples"
for folder in arguments.folders:
    for view in tqdm(fit_views(folder, arguments.work / "features"), folder.name, mininterval=30):
        if not (path := beside(view.path, store)).exists():
            write_arrays(path, samples_of(view))
training, validation = (stack_samples(list_views(store, validation=held_out)) for held_out in (False, True))
export(fit(training, validation, store.with_name("checkpoint"), arguments.steps), arguments.output)
