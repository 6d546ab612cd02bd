import os
import shutil

import httpx
import pytest
from looks import photo, save
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from studio_page import StudioPage

from retint.studio.server import Studio

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """Where the studio puts its temporary folder."""
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    return folder


@pytest.fixture
def studio(temporary):
    with Studio() as running:
        yield running


@pytest.fixture
def client(studio):
    with httpx.Client(base_url=studio.url, trust_env=False, timeout=120) as connected:
        yield connected


@pytest.fixture
def references(tmp_path):
    (folder := tmp_path / "references").mkdir()
    for name in ("ridge", "shore"):
        save(folder / f"{name}.png", photo(name, 160))
    return folder


@pytest.fixture
def grey(tmp_path):
    """Larger than a quick preview, and with a caption to keep."""
    exif = Image.Exif()
    exif[0x010E] = "The path, 1931"
    Image.fromarray(photo()).convert("L").resize((1600, 1200)).save(path := tmp_path / "path.jpg", exif=exif)
    return path


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("chromium is not on the PATH")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser, studio, tmp_path):
    with browser.new_context(viewport={"width": 1200, "height": 800}) as context:
        tab, faults, addresses = context.new_page(), [], []
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        tab.on("request", lambda request: addresses.append(request.url))
        tab.goto(studio.launch_url)
        yield StudioPage(tab, tmp_path / "downloads")
    assert faults == []
    origin = studio.url.rsplit("/", 2)[0]
    assert [each for each in addresses if not each.removeprefix("blob:").startswith(origin)] == []
