"""python -m training FOLDER... --work WORK: make the colour prior from folders of photos. Run it again to resume."""

from argparse import ArgumentParser
from pathlib import Path

from retint.vision.prior import WEIGHTS
from training.export import export
from training.extraction import extract
from training.fitting import fit

parser = ArgumentParser(description=__doc__)
parser.add_argument("folders", nargs="+", metavar="FOLDER[:VIEWS]", help="photos, and how many views to take of each")
parser.add_argument("--work", type=Path, required=True, help="for the features (540 kB a view) and the checkpoint")
parser.add_argument("--steps", type=int, default=9600, help="of 24 views each")
parser.add_argument("--output", type=Path, default=WEIGHTS)
arguments = parser.parse_args()

for folder in arguments.folders:
    name, _, views = folder.rpartition(":")
    has_views = views.isdecimal()
    extract(Path(name if has_views else folder), arguments.work / "features", int(views) if has_views else 1)
export(fit(arguments.work / "features", arguments.work / "prior.checkpoint", arguments.steps), arguments.output)
