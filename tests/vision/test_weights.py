"""Downloading the weights, from a stand-in for the hub on this machine."""

import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from retint.vision.weights import REVISION

CONTENT = bytes(5000)
SCRIPT = """
import retint
from retint.vision.weights import weights_path
try:
    print(len(weights_path().read_bytes()))
except retint.MissingError as error:
    print(error)
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(f"{self.path} {self.headers}".lower())
        self.send_response(self.server.status)
        for name, text in {"X-Repo-Commit": REVISION, "ETag": '"abc"', "Content-Length": len(CONTENT)}.items():
            self.send_header(name, text)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(CONTENT)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.status, server.requests = 200, []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def download(hub, tmp_path):
    def run(before="", **settings):
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "RETINT")) and "proxy" not in k.lower()}
        kept |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path / "hub")}
        return subprocess.check_output([sys.executable, "-c", before + SCRIPT], env=kept | settings, text=True)

    return run


def test_the_hub_gets_no_token_and_no_telemetry(hub, download):
    pretending = "import huggingface_hub.utils._runtime as r; r._package_versions['torch'] = '1'"
    assert download(pretending, HF_TOKEN="made-up") == "5000\n"
    assert all("model.safetensors" in each and "made-up" not in each and "torch" not in each for each in hub.requests)


def test_a_refusal_is_named(hub, download):
    hub.status = 403
    assert "HTTP status 403" in download()


def test_a_proxy_is_named_without_its_password(download):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        proxy = f"127.0.0.1:{deaf.getsockname()[1]}"
        message = download("import time; time.sleep = lambda _: None", http_proxy=f"http://me:secret@{proxy}")
    assert f"proxy {proxy}" in message and "refused" in message and "secret" not in message


def test_offline_mode_is_named(download):
    assert "HF_HUB_OFFLINE" in download(HF_HUB_OFFLINE="1")


def test_an_unwritable_cache_is_named(download, tmp_path):
    (tmp_path / "hub").touch()
    assert f"{tmp_path / 'hub' / 'hub'} cannot be written" in download()


@pytest.mark.skipif(os.name != "posix", reason="simulates a full disk with a limit on file size")
def test_a_full_cache_is_named(download):
    assert "Make room" in download("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))")
