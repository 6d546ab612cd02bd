"""retint remember: learn a preferred colour from masked photos."""

from argparse import ArgumentParser, Namespace

from retint.cli.display import print_json, say

EXAMPLE = "retint remember door door1.jpg door2.jpg --mask door1-mask.png door2-mask.png -o colors.toml"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="what to call it; skin, sky and foliage are built in")
    parser.add_argument("photos", nargs="+", metavar="PHOTO", help="where it looks right: files or a folder")
    parser.add_argument(
        "--mask",
        nargs="+",
        action="extend",
        required=True,
        metavar="M",
        help="white on the object: one for all photos, or one for each",
    )
    parser.add_argument(
        "-o", "--output", required=True, metavar="FILE", help="a .toml file; an existing one gains the entry"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an entry of the same name")


def run(arguments: Namespace) -> int:
    from retint.preferred.remember import remember

    name, output = arguments.name, arguments.output
    color = remember(name, arguments.photos, mask=arguments.mask, output=output, overwrite=arguments.overwrite)
    say(f"{name} -> {output} (chroma {color.chroma[0]:g}, hue {color.hue:g})", arguments)
    if arguments.json:
        print_json({"name": name, "output": output, "chroma": color.chroma[0], "hue": color.hue})
    return 0
