"""The options that the commands for colour maps share."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from retint.core.errors import UsageError

if TYPE_CHECKING:
    from retint.colormap.paper import PaperOptions


def add_method_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--method",
        choices=("objects", "paper"),
        default="objects",
        help="paper is Kotera et al. as published",
    )


def add_applying_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--strength", type=float, default=1.0, metavar="F", help="from 0 to 1 (default: 1)")
    parser.add_argument("--only", metavar="MASK", help="change the picture only where this is white")


def add_lut_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("a map saved as a LUT").add_argument
    add("--lut-space", metavar="PROFILE", help="for pictures in an ICC file's space, p3, adobe-rgb or prophoto")
    add("--lut-size", type=int, metavar="N", help="points along each side, such as 17, 33 or 65")


def lut_options(arguments: Namespace, path: str | None) -> dict[str, Any]:
    """The arguments for `ColorMap.save`, checked together with its `path` before any slow work."""
    given = {name: value for name in ("lut_space", "lut_size") if (value := getattr(arguments, name)) is not None}
    if path is not None:
        from retint.colormap.color_map import check_lut_options, check_map_suffix

        check_lut_options(check_map_suffix(path), arguments.lut_space, arguments.lut_size)
    elif given:
        raise UsageError("--lut-space and --lut-size are for a saved LUT. Also save the map, as a .cube for example.")
    return given


def add_learning_arguments(parser: ArgumentParser, *, needs_reference: bool) -> None:
    add = parser.add_argument
    add(
        "--like",
        nargs="+",
        action="extend",
        required=needs_reference,
        metavar="REF",
        help="pictures or folders",
    )
    add_method_argument(parser)
    add("--mask", metavar="MASK", help="learn only from the input's pixels where this is white")
    add(
        "--like-mask",
        nargs="+",
        action="extend",
        metavar="MASK",
        help="the same for all references, or for each",
    )
    add = parser.add_argument_group("with --method paper").add_argument
    add("--classifier", choices=("euclid", "mahalanobis", "bayes"), help="default: bayes")
    add(
        "--min-area",
        type=float,
        metavar="SHARE",
        help="merge smaller classes into the others (default: 0.02)",
    )
    add("--polynomial", action="store_true", default=None, help="a second-order polynomial for each object")
    add("--reject", type=float, metavar="SIGMAS", help="leave out pixels this far from their class, such as 3")


def paper_options(arguments: Namespace) -> "PaperOptions | None":
    from retint.colormap.paper import PaperOptions

    named = {name: getattr(arguments, name) for name in ("classifier", "min_area", "polynomial", "reject")}
    given = {name: value for name, value in named.items() if value is not None}
    return PaperOptions(**given) if given else None
