"""retint studio: do the main jobs in a browser."""

import signal
import sys
import threading
import time
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from retint.cli.display import print_json

EXAMPLE = "retint studio"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=0, metavar="N", help="default: any free port")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(arguments: Namespace) -> int:
    import webbrowser

    from retint.studio.server import Studio

    with suppress(KeyboardInterrupt), Studio(port=arguments.port, seed=arguments.seed) as studio:
        # Being told to end, or losing the terminal, must remove the temporary files as Ctrl-C does.
        for number in signal.Signals:
            if number.name in ("SIGTERM", "SIGHUP", "SIGBREAK") and signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)
        if arguments.json:
            print_json({"url": studio.url})
        else:  # even with --quiet: there is no other way to learn the address
            print(f"The studio is at {studio.url}\nDownload what you want to keep, then press Ctrl-C here.")
        sys.stdout.flush()
        if not arguments.no_browser:  # some browsers return only when they are closed
            threading.Thread(target=webbrowser.open, args=(studio.launch_url,), daemon=True).start()
        while True:
            time.sleep(3600)
    return 0
