"""The options that the commands which learn a colorizer share."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from typing import TYPE_CHECKING

from retint.colorization.settings import METHODS, REBALANCINGS, ForestSettings

if TYPE_CHECKING:
    from retint.models.colorizer import Colorizer


def add_training_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--method", choices=METHODS, help="default: semantic, or local if its weights cannot be had"
    )
    add = parser.add_argument_group("the forest (each method has its own defaults)").add_argument
    add("--trees", type=int, metavar="N", help="number of trees")
    add("--candidates", type=int, metavar="N", help="random tests tried at each node")
    add("--min-samples", type=int, metavar="N", help="a node with fewer samples is a leaf")
    add("--min-gain", type=float, metavar="F", help="a node that no test improves by this much is a leaf")
    add("--max-depth", type=int, metavar="N", help="greatest height of a tree")
    add("--samples", type=int, metavar="N", help="pixels drawn to grow each tree")
    add("--patch", type=int, metavar="N", help="paper only: odd side of the square that tests read")
    add("--rebalance", choices=REBALANCINGS, help="paper only: how rare colours are favoured")


def forest_settings(arguments: Namespace) -> ForestSettings:
    return ForestSettings(**{each.name: getattr(arguments, each.name) for each in fields(ForestSettings)})


def train(references: list[str], arguments: Namespace) -> "Colorizer":
    from retint.models.colorizer import Colorizer

    return Colorizer.fit(
        references, method=arguments.method, forest=forest_settings(arguments), seed=arguments.seed
    )
