import os
import shutil
from urllib.parse import urlsplit

import httpx
import pytest
from looks import photo, save, to_bytes
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from studio_page import PATIENCE_MS, StudioPage

from retint.studio.server import Studio

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """Where the studio puts its temporary folder."""
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    return folder


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    """Where the studio remembers hints."""
    monkeypatch.setenv("RETINT_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def studio(temporary, data):
    with Studio() as running:
        yield running


@pytest.fixture
def client(studio):
    with httpx.Client(base_url=studio.url, trust_env=False, timeout=PATIENCE_MS / 1000) as connected:
        yield connected


@pytest.fixture
def references(tmp_path):
    (folder := tmp_path / "references").mkdir()
    for name in ("ridge", "shore"):
        save(folder / f"{name}.png", photo(name, 160))
    return folder


@pytest.fixture
def grey(tmp_path):
    """With a caption to keep."""
    exif = Image.Exif()
    exif[0x010E] = "The path, 1931"
    Image.fromarray(photo()).convert("L").save(path := tmp_path / "path.jpg", exif=exif)
    return path


@pytest.fixture
def shoebox(tmp_path):
    """A grey, a faded and a sound photo, in two folders. The fading is simulated."""
    (folder := tmp_path / "Shoebox" / "1970s").mkdir(parents=True)
    Image.fromarray(photo()).convert("L").save(folder.parent / "grey.jpg")
    save(folder / "faded.png", to_bytes([0.3, 0.1, 0.16] + (photo() / 255) ** [0.75, 1.05, 1] * [0.68, 0.78, 0.66]))
    save(folder / "sound.png", photo())
    return folder.parent


@pytest.fixture(scope="session")
def installed():
    def path_of(program):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        return shutil.which(program) or give_up(f"{program} is not on the PATH")

    return path_of


@pytest.fixture(scope="module")
def browser(installed):
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=installed("chromium"), args=QUIET)


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens an address in a new browser tab. No page may raise an error, or ask any other server."""
    faults, asked, opened = [], set(), set()

    def open_tab(address):
        tab = context.new_page()
        tab.on("pageerror", lambda error: faults.append(error.stack))
        tab.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        tab.on("request", lambda request: asked.add(urlsplit(request.url.removeprefix("blob:")).netloc))
        opened.add(urlsplit(address).netloc)
        tab.goto(address)
        return StudioPage(tab, tmp_path / "downloads")

    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(PATIENCE_MS)
        yield open_tab
    assert faults == []
    assert asked == opened


@pytest.fixture
def page(backbone, studio, open_page):
    return open_page(studio.launch_url)
