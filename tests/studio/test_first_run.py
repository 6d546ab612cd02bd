"""The first download of the backbone's weights, from a stand-in for the hub on this machine. In a real Chromium."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect
from studio_page import colorfulness, pixels_of

from retint.vision.weights import REVISION, weights_path


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(self.server.status)
        size = len(self.server.weights)
        for name, text in {"X-Repo-Commit": REVISION, "ETag": '"abc"', "Content-Length": size}.items():
            self.send_header(name, text)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        half = len(self.server.weights) // 2
        self.wfile.write(self.server.weights[:half])
        self.server.may_finish.wait()
        self.wfile.write(self.server.weights[half:])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(backbone):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.status, server.weights, server.may_finish = 403, weights_path().read_bytes(), threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.may_finish.set()
        server.shutdown()


@pytest.fixture
def address(hub, tmp_path):
    """Of a studio in a process that has never seen the weights."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "RETINT_W")) and "proxy" not in k.lower()}
    kept |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path / "hub")}
    code = "from retint.cli.main import main; main(['studio', '--no-browser', '--json'])"
    with subprocess.Popen([sys.executable, "-c", code], env=kept, stdout=subprocess.PIPE) as process:
        try:
            yield json.loads(b"".join(process.stdout.readline() for _ in range(3)))["url"]
        finally:
            hub.may_finish.set()
            process.terminate()


def test_a_failed_download_is_explained_and_a_second_try_shows_its_progress(address, hub, open_page, shoebox):
    page = open_page(address)
    page.drop(shoebox)
    trouble = page.part("trouble")
    expect(trouble).to_contain_text("could not be downloaded")
    assert "403" in trouble.inner_text() and "RETINT" not in trouble.inner_text()
    expect(page.tiles).to_have_count(3)

    hub.status = 200
    page.button("Try again").click()
    expect(page.part("working")).to_contain_text("Downloading the backbone: 40 of 84 MB")
    hub.may_finish.set()
    page.finished(3)
    expect(trouble).to_be_hidden()
    assert colorfulness(pixels_of(page.tile("grey.jpg").locator(".result"))) > 8
