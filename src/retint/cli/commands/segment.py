"""retint segment: draw the objects of a picture, and what matching does to them."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from retint.cli.colormap_options import add_learning_arguments, paper_options
from retint.cli.display import print_json, say

EXAMPLE = "retint segment photo.jpg --like reference.jpg -o objects.png"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT", help="a picture")
    parser.add_argument("-o", "--output", metavar="FILE", help="the figure (default: NAME.segmented.png)")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing figure")
    add_learning_arguments(parser, needs_reference=False)


def run(arguments: Namespace) -> int:
    from retint.io.outputs import guard_output
    from retint.reports.segments import segment

    output = arguments.output or arguments.input.parent / f"{arguments.input.stem}.segmented.png"
    guard_output(output, reads=[arguments.input], overwrite=arguments.overwrite)
    found = segment(
        arguments.input,
        like=arguments.like,
        method=arguments.method,
        mask=arguments.mask,
        like_mask=arguments.like_mask,
        paper=paper_options(arguments),
        seed=arguments.seed,
    )
    found.save(output, overwrite=arguments.overwrite)
    say(f"{arguments.input} -> {output} ({found.facts['summary']})", arguments)
    if arguments.json:
        print_json({"output": output, **found.facts, "segments": [asdict(each) for each in found.objects]})
    return 0
