"""The options that the commands which learn a colorizer share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import TYPE_CHECKING

from retint.colorization.settings import METHODS, REBALANCINGS, ForestSettings
from retint.core.errors import UsageError

if TYPE_CHECKING:
    from retint.colorization.colorizer import Colorizer


def add_colorizer_arguments(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--like", nargs="+", action="extend", metavar="REF", help="colour photos that steer it, or folders (optional)")
    add("--model", metavar="FILE", help="a colorizer saved by 'retint train'")
    add_training_arguments(parser)


def colorizer_maker(arguments: Namespace) -> "Callable[[], Colorizer]":
    """Check the options now, and leave the slow part for when the rest of the call is known to be right."""
    chosen = forest_settings(arguments).chosen()
    if arguments.like:
        return partial(train, arguments.like, arguments)
    if arguments.method or chosen:
        if arguments.model:
            raise UsageError("A saved model has its own method and forest. Give those options to 'retint train'.")
        raise UsageError("--method and the forest's options say how references are learnt. Name some with --like.")
    if arguments.model:
        from retint.loading import load_colorizer

        return partial(load_colorizer, arguments.model)
    from retint.colorization.colorizer import Colorizer

    return Colorizer.pretrained


def add_training_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--method", choices=METHODS, help="default: semantic, or local if its weights cannot be had")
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
    from retint.colorization.colorizer import Colorizer

    return Colorizer.fit(references, method=arguments.method, forest=forest_settings(arguments), seed=arguments.seed)
