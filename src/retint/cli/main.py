"""The `retint` command: choose a command, run it, and turn errors into one line and an exit code."""

import argparse
import gc
import glob
import os
import re
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from retint.cli.display import showing, warn
from retint.core.errors import RetintError, UsageError, describe_fault
from retint.core.wording import naming_flags

COMMANDS = {
    "colorize": "Give grey and toned pictures colour, with or without reference photos.",
    "train": "Learn a colorizer from colour photos, and save it.",
    "restore": "Mend faded prints, colour casts and lost contrast.",
    "recolor": "Give one object in a photo an exact colour.",
    "match": "Give pictures the colours of a reference, object by object.",
    "calibrate": "Learn a printer's correction from originals and scans of their prints.",
    "chart": "Write a colour chart to print and scan for calibrate.",
    "prefer": "Move skin, sky and foliage towards the colours that people prefer.",
    "remember": "Learn a preferred colour from masked photos.",
    "apply": "Apply a saved colour map or a LUT to pictures.",
    "studio": "Open the studio in a browser.",
    "segment": "Show the objects that matching finds in a picture.",
    "inspect": "Describe a saved model.",
    "evaluate": "Measure how well colours are recovered on your own photos.",
}
_INTERRUPTED, _PIPE_CLOSED = 130, 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if unknown := re.match(r"unrecognized arguments: (--[\w-]+)", message):
            alike = get_close_matches(unknown[1], self._option_string_actions, 1, 0.75)
            message += f". Perhaps {alike[0]} was meant" if alike else ""
        elif message == "argument --to: expected one argument":
            message += ". A shell takes # for a comment, so quote the colour"
        raise UsageError(f"{message}. See '{self.prog} --help'.")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any) -> None:
        from importlib.metadata import version

        print(f"retint {version('retint')}")
        parser.exit()


class _Completion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, _: argparse.Namespace, shell: Any, *__: Any) -> None:
        import shtab

        whole = argparse.ArgumentParser(prog="retint")
        commands = whole.add_subparsers()
        for name, purpose in COMMANDS.items():
            command = commands.add_parser(name, help=purpose)
            _command(name).add_arguments(command)
            _add_shared_arguments(command)
            for action in command._actions:
                if action.nargs != 0 and action.type is None and action.choices is None:
                    vars(action)["complete"] = shtab.FILE
        print(shtab.complete(whole, shell))
        parser.exit()


def program() -> int:
    """`main` as a process of its own. Numba leaves so many objects that collecting them slows start and exit."""
    gc.set_threshold(20_000)
    code = main()
    gc.freeze()
    return code


def main(words: Sequence[str] | None = None) -> int:
    """Exit code 0 is success, 1 a failed input, and 2 a wrong call."""
    try:
        with naming_flags():
            return _run(list(sys.argv[1:] if words is None else words))
    except SystemExit as done:  # --help and --version
        return int(done.code or 0)
    except RetintError as error:
        warn(str(error))
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        warn("Interrupted. Finished results are whole; a batch goes on with --resume.")
        return _INTERRUPTED
    except BrokenPipeError:  # as after `| head`; Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except Exception as error:
        if os.environ.get("RETINT_DEBUG"):
            raise
        warn(describe_fault(error))
        return 1


def _run(words: list[str]) -> int:
    if not words or words[0] not in COMMANDS:
        overview = _overview()
        overview.parse_args(words[:2] if words[:1] == ["--completion"] else words[:1])
        overview.print_help(sys.stderr)
        return 2
    command = _command(words[0])
    parser = _Parser(
        prog=f"retint {words[0]}",
        description=COMMANDS[words[0]],
        epilog="example:\n" + "\n".join(f"  {line.strip()}" for line in command.EXAMPLE.strip().splitlines()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    command.add_arguments(parser)
    _add_shared_arguments(parser)
    try:
        arguments = parser.parse_intermixed_args(words[1:])
    except UsageError as error:
        missing = re.search(r"are required: ([A-Z]+)\.", str(error))
        if missing and "--like" in words:
            raise UsageError(
                f"No {missing[1]} is left, because --like takes every name after it. Put {missing[1]} first."
            ) from error
        raise
    _expand_wildcards(parser, arguments)

    from retint.core.threads import set_threads

    set_threads(arguments.threads)
    with showing(quiet=arguments.quiet):
        return int(command.run(arguments))


def _command(name: str) -> ModuleType:
    return import_module(f"retint.cli.commands.{name}")


def _expand_wildcards(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    """Windows' shells pass * and ? on. Only lists of inputs are expanded, so an output never becomes another file."""
    for action in parser._actions:
        if action.nargs in ("+", "*") and (names := getattr(arguments, action.dest, None)):
            setattr(arguments, action.dest, [match for name in names for match in _matches(name)])


def _matches(name: object) -> list[Any]:
    if not isinstance(name, str | Path) or not set("*?") & set(str(name)) or os.path.lexists(name):
        return [name]
    pattern = str(name).replace("[", "[[]")  # brackets are ordinary in names, and no wildcard on Windows
    return [type(name)(match) for match in sorted(glob.glob(pattern))] or [name]  # noqa: PTH207


def _overview() -> argparse.ArgumentParser:
    listing = "\n".join(f"  {name:<11}{purpose}" for name, purpose in COMMANDS.items())
    parser = _Parser(
        prog="retint",
        usage="retint COMMAND ...",
        description=f"Give a picture the colours of other pictures.\n\ncommands:\n{listing}",
        epilog="'retint COMMAND --help' shows a command's options and an example.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("COMMAND", nargs="?", choices=COMMANDS, help=argparse.SUPPRESS)
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    parser.add_argument(
        "--completion", action=_Completion, choices=("bash", "zsh", "fish"), help="print a shell's completion script"
    )
    return parser


def _add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    shared = parser.add_argument_group("every command")
    shared.add_argument("--seed", type=_seed, default=0, metavar="N", help="for random choices (default 0)")
    shared.add_argument("--threads", type=int, metavar="N", help="use at most N cores (default: all)")
    shared.add_argument("--json", action="store_true", help="print a machine-readable summary")
    shared.add_argument("-q", "--quiet", action="store_true", help="print only errors")


def _seed(word: str) -> int:
    if not word.isdecimal() or int(word) >= 2**32:
        raise argparse.ArgumentTypeError(f"must be a whole number from 0 to {2**32 - 1}, not {word!r}")
    return int(word)
