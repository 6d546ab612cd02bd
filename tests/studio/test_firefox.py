"""The main flow in a stock Firefox, driven through Marionette, the remote protocol that it has built in."""

import json
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from io import BytesIO
from zipfile import ZipFile

import pytest
from looks import load
from studio_page import PATIENCE_MS, colorfulness

PREFERENCES = {
    "marionette.port": 0,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    # No name can be looked up, so nothing leaves this machine. The rest keeps Firefox from trying.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "toolkit.telemetry.enabled": False,
    "app.normandy.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
}
DROP_FOLDER = """
const file = (name, bytes) => ({ name, file: (give) => give(new File([new Uint8Array(bytes)], name)) });
const folder = (name, tree) => {
    const batches = [Object.entries(tree).map(([key, value]) => (value.length ? file : folder)(key, value)), []];
    return { name, isDirectory: true, createReader: () => ({ readEntries: (give) => give(batches.shift()) }) };
};
const dataTransfer = { items: [{ kind: "file", webkitGetAsEntry: () => folder(...arguments) }] };
const drop = Object.assign(new Event("drop", { bubbles: true }), { dataTransfer });
document.querySelector(".shoebox").dispatchEvent(drop);
"""
"""No driver can drag from the disk in Firefox, so the folder's entries are simulated."""


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.call("NewSession", timeouts={"implicit": PATIENCE_MS})

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def call(self, command, **arguments):
        message = json.dumps([0, 0, f"WebDriver:{command}", arguments]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._receive()
        assert not error, error
        return result.get("value")

    def script(self, code, *arguments):
        return self.call("ExecuteScript", script=code, args=arguments)

    def find(self, selector):
        """Waits until there is one."""
        [element] = self.call("FindElement", using="css selector", value=selector).values()
        return element

    def click(self, selector):
        self.call("ElementClick", id=self.find(selector))


@pytest.fixture
def firefox(installed, tmp_path):
    (profile := tmp_path / "profile").mkdir()
    (downloads := tmp_path / "downloads").mkdir()
    preferences = PREFERENCES | {"browser.download.dir": str(downloads)}
    (profile / "user.js").write_text(
        "".join(f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
    )

    def port():
        with suppress(OSError, ValueError):
            return int((profile / "MarionetteActivePort").read_text())

    command = [installed("firefox-esr"), "--headless", "--marionette", "--no-remote", "--profile", profile]
    with ExitStack() as stack:
        process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
        stack.callback(process.terminate)
        connection = stack.enter_context(socket.create_connection(("127.0.0.1", wait_for(port))))
        yield Firefox(stack.enter_context(connection.makefile("rwb")))


def tree_of(folder):
    return {path.name: tree_of(path) if path.is_dir() else list(path.read_bytes()) for path in folder.iterdir()}


def test_a_folder_is_colorized_hinted_and_downloaded(backbone, studio, firefox, shoebox, tmp_path):
    firefox.call("Navigate", url=studio.launch_url)
    firefox.find("#photos-tab[data-view=start]")
    firefox.script(DROP_FOLDER, shoebox.name, tree_of(shoebox))
    firefox.find(".grid[aria-busy=false] li:nth-child(3)[data-state=ready]")
    treatments = firefox.script("return [...document.querySelectorAll('.grid select')].map((each) => each.value)")
    assert treatments == ["restore", "keep", "colorize"]

    firefox.click(".grid li:last-child a")
    firefox.click("#photos-tab [data-state=ready] .grip")
    firefox.click("[data-ref=color]")
    firefox.call("ElementSendKeys", id=firefox.find("[data-ref=code]"), text="#c040c0\ue007")
    firefox.find("body:not([data-saving]) [stroke='#c040c0']")
    firefox.call("Refresh")
    firefox.find("[data-state=ready] [stroke='#c040c0']")

    firefox.click("[data-ref=back]")
    firefox.click("[data-download=all]")
    archive = tmp_path / "downloads" / "Shoebox.retint.zip"
    wait_for(lambda: list(archive.parent.iterdir()) == [archive] and archive.stat().st_size)
    with ZipFile(archive) as unpacked:
        assert len(unpacked.namelist()) == 3
        result = load(BytesIO(unpacked.read("Shoebox/grey.colorized.jpg"))).astype(int)
    red, green, blue = result[140:148, 188:196].mean((0, 1))
    assert min(red, blue) > green + 15
    assert colorfulness(result) > 8
