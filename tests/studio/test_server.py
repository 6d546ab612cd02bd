import json
import os
import signal
import socket
import subprocess
import sys
import time
from http.client import HTTPConnection
from io import BytesIO
from types import SimpleNamespace
from urllib.parse import urlsplit
from zipfile import ZipFile

import httpx
import numpy as np
import pytest
import tifffile
from captures import captured
from looks import photo, printed, save
from PIL import Image

import retint
from retint.cli.main import main
from retint.core.errors import MissingPackageError
from retint.core.wording import option
from retint.studio.edits import Stroke
from retint.studio.files import Files
from retint.studio.hint_layers import draw_layer, trace_layer
from retint.studio.messages import error_text, page_text


def upload(client, path, name=None, slot="photos", folder=""):
    params = {"slot": slot, "name": name or path.name, "folder": folder}
    return client.post("uploads", params=params, content=path.read_bytes())


def download(client, route):
    started = client.post(route).json()["id"]
    while (offered := client.get("state").json()["downloads"][0])["state"] == "running":
        time.sleep(0.02)
    assert offered["state"] == "ready", offered
    return offered, BytesIO(client.get(f"downloads/{started}").content)


def kept(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_photo_cannot_be_had_without_the_secret(client, studio, grey):
    path = f"uploads/{upload(client, grey).json()['id']}/preview"
    assert client.get(path).headers["content-type"] == "image/jpeg"
    origin, key, _ = studio.url.rsplit("/", 2)
    for start in ("", key[:-1] + "/", "é/", "/"):
        for rest in (path, "state", ""):
            refused = client.get(f"{origin}/{start}{rest}")
            assert refused.status_code == 403
            assert key not in refused.text + str(refused.headers)


@pytest.mark.parametrize(
    "header",
    [
        {"host": "photos.example"},
        {"origin": "https://photos.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1"},
    ],
)
def test_foreign_hosts_and_origins_are_refused_even_with_the_secret(client, header):
    assert client.get("state", headers=header).status_code == 403
    assert client.post("sample/match", headers=header).status_code == 403
    assert client.get("state").json()["workspace"]["uploads"] == []


def test_a_launch_address_that_is_used_twice_lets_nobody_in(client, studio):
    first = client.get(studio.launch_url, follow_redirects=True)
    assert "Retint Studio" in first.text
    assert client.get(studio.launch_url).status_code == 403
    assert client.get(first.url).status_code == 403
    assert client.get("").status_code == 200


@pytest.mark.parametrize("path", ["%2e%2e/app.py", "..%2fguard.py", "static/main.js", "docs", "downloads/%2e%2e"])
def test_only_its_own_files_are_served(client, path):
    assert client.get(path).status_code in (400, 404)


def test_answers_may_not_be_framed_embedded_or_cached(client):
    headers = client.get("").headers
    assert "frame-ancestors 'none'" in headers["content-security-policy"]
    assert (headers["cross-origin-resource-policy"], headers["cache-control"]) == ("same-origin", "no-store")


def test_an_upload_over_the_limit_is_refused_before_it_is_sent(client, studio, temporary):
    address = urlsplit(studio.url)
    connection = HTTPConnection(address.netloc, timeout=20)
    connection.request(
        "POST", f"{address.path}uploads?slot=photos&name=a.tif", headers={"content-length": "2000000001"}
    )
    assert connection.getresponse().status == 413
    connection.close()
    assert client.post("uploads?slot=photos&name=a.tif", content=iter([b"of no stated length"])).status_code == 411
    assert kept(temporary) == []


@pytest.mark.parametrize("name", ["../../up.jpg", "..", "C:\\a\\b.jpg", "._a\n.jpg", "é" * 300 + ".jpg", "a[1].jpg"])
def test_any_name_stays_in_the_private_folder_until_it_is_removed(client, temporary, references, name):
    added = upload(client, references / "ridge.png", name).json()
    assert added["name"] == name
    [folder], [file] = temporary.iterdir(), kept(temporary)
    assert file.parent.parent == folder
    assert os.name != "posix" or folder.stat().st_mode & 0o077 == 0
    client.post("uploads/remove", json=[added["id"]])
    assert kept(temporary) == []


def test_a_cut_file_is_refused_by_its_own_name_and_not_kept(client, temporary, grey):
    grey.write_bytes(grey.read_bytes()[:20_000])
    assert upload(client, grey).json()["error"].startswith("path.jpg: cut short")
    assert kept(temporary) == []


def test_a_deep_transparent_tiff_is_previewed_and_comes_back_as_from_the_command_line(
    client, references, tmp_path, backbone
):
    lightness = photo(side=200)[..., 1].astype(np.uint16) * 257
    alpha = np.full_like(lightness, 65535)
    alpha[:20] = 0
    scan = tmp_path / "Åsa #1.tif"
    tifffile.imwrite(scan, np.dstack([lightness, alpha]), photometric="minisblack", extrasamples=["unassalpha"])
    save(references / "toned.png", np.dstack([photo("meadow", 160)[..., 1]] * 3))
    route = f"photos/{upload(client, scan).json()['id']}"
    for path in sorted(references.iterdir(), reverse=True):
        upload(client, path, slot="references")
    for _ in range(2):  # the second time from memory
        notices = client.post(f"{route}/prepare").json()["notices"]
        assert any(notice.startswith("toned.png: left out") for notice in notices)
    preview = np.asarray(Image.open(BytesIO(client.post(f"{route}/preview", json={}).content)))
    assert np.array_equal(preview[..., 3], alpha >> 8)

    offered, content = download(client, f"{route}/download/picture")
    assert main(["colorize", str(scan), "--like", str(references), "-q"]) == 0
    ours = tifffile.imread(content)
    assert ours.dtype == np.uint16
    assert np.array_equal(ours, tifffile.imread(tmp_path / offered["name"]))
    assert np.abs(preview[20:].astype(int) - (ours[20:] >> 8)).mean() < 1


def test_a_zip_has_safe_and_distinct_names_and_says_what_it_lacks(client, references, temporary):
    places = [
        ("../../up", "ridge", "a.png"),
        ("box", "ridge", "b.png"),
        ("box", "shore", "B.png"),
        ("", "shore", "c.png"),
    ]
    ids = [
        upload(client, references / f"{stem}.png", name, folder=folder).json()["id"] for folder, stem, name in places
    ]
    client.post("edits", json={"photos": ids, "change": {"settings": {"treatment": "keep"}}})
    next(temporary.rglob("c.png")).unlink()
    offered, content = download(client, "photos/download/all")
    assert offered["name"] == "photos.retint.zip"
    assert ZipFile(content).namelist() == ["picture/picture/up/a.png", "box/b.png", "box/B-2.png"]
    assert [each.partition(". ")[0] for each in offered["messages"]] == ["c.png is not in the zip"]


def test_a_setting_out_of_range_and_a_damaged_memory_change_nothing(client, grey, data):
    photos = [upload(client, grey).json()["id"]]

    def saturation_after(value):
        client.post("edits", json={"photos": photos, "change": {"settings": {"saturation": value}}})
        return client.get("state").json()["workspace"]["uploads"][0]["edits"]["saturation"]

    assert [saturation_after(each) for each in (1.5, 99, "much")] == [1.5] * 3
    kept(data)[0].write_text('{"marks": [')
    assert saturation_after(0.5) == 0.5
    assert saturation_after(1) == 1
    assert [path.read_text() for path in kept(data)] == ['{"marks": [']
    client.delete("edits")
    assert kept(data) == []


def test_edits_from_a_later_release_are_not_replaced(client, grey, data):
    photos = [upload(client, grey).json()["id"]]
    client.post("edits", json={"photos": photos, "change": {"settings": {"saturation": 1.5}}})
    [file], later = kept(data), '{"format": 2, "marks": [{"kind": "gradient"}]}'
    file.write_text(later)
    for saturation in (1, 0.5):
        client.post("edits", json={"photos": photos, "change": {"settings": {"saturation": saturation}}})
        workspace = client.get("state").json()["workspace"]
        assert workspace["unsaved"] and workspace["uploads"][0]["edits"]["saturation"] == saturation
        assert file.read_text() == later


def test_a_figure_that_the_print_report_lacks_is_not_found(client, tmp_path):
    chart = np.asarray(Image.fromarray(np.asarray(retint.chart())).reduce(4))
    save(scan := tmp_path / "inkjet.png", captured(printed(chart)))
    upload(client, scan, slot="scan")
    assert [client.get(f"print/figures/{index}").status_code for index in (0, 99, -1)] == [200, 404, 404]


@pytest.mark.parametrize("seed", range(5))
def test_a_saved_layer_loads_as_the_same_hints(seed):
    rng = np.random.default_rng(seed)
    shape = SimpleNamespace(path="a.jpg", width=int(rng.integers(300, 3000)), height=int(rng.integers(300, 3000)))
    strokes = [
        Stroke(id=color, color=color, size=0.03, points=rng.random((rng.integers(1, 6), 2)).tolist())
        for color in ("#c04040", "#228b22", "#1f3a68")
    ]
    layer = draw_layer(strokes, shape)
    again = draw_layer(trace_layer(retint.Picture.open(layer), shape), shape)
    assert (layer != again).any(axis=2).sum() < 0.01 * (layer[..., 3] > 0).sum()


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        (f"Too much EXIF. Write a TIFF, or use {option('strip', True)}.", "Too much EXIF. Write a TIFF."),
        (f"Reduced to 8 bits. {option('codec', 'ffv1')} keeps the depth.", "Reduced to 8 bits."),
        ("Is a saved model. Give it to --model, or to 'retint apply'.", "Is a saved model."),
    ],
)
def test_advice_for_programmers_is_left_out(message, shown, tmp_path):
    assert page_text(message, Files(tmp_path)) == shown


def test_the_page_words_its_own_way_out(client, grey, no_weights, tmp_path):
    missing = MissingPackageError("Needs PyAV.", "video")
    assert error_text(missing, Files(tmp_path)) == "Needs PyAV. Add the package “av” to Retint's Python."
    photo_id = upload(client, grey).json()["id"]
    assert client.post(f"photos/{photo_id}/prepare").json()["error"].endswith("how to install them by hand.")
    upload(client, grey, slot="scan")
    assert client.post("print/prepare").json()["error"] == (
        "path.jpg: no print of the chart was found in it. Scan the whole printed chart, sharp and in colour."
    )


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_the_command_removes_its_files_however_it_is_ended(temporary, grey, ending):
    # A test runner in the background passes these signals on as ignored.
    code = """import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
from retint.cli.main import main
sys.exit(main(["studio", "--no-browser", "--json"]))"""
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(
        [sys.executable, "-c", code], env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        try:
            printed = b"".join(process.stdout.readline() for _ in range(3))
            assert printed, process.stderr.read()
            url = json.loads(printed)["url"]
            assert url.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=url, trust_env=False, timeout=120) as client:
                upload(client, grey)
            assert len(kept(temporary)) == 1
            process.send_signal(getattr(signal, ending))
            assert (process.wait(60), process.stderr.read()) == (0, b"")
        finally:
            process.kill()
    assert list(temporary.iterdir()) == []


def test_a_taken_port_gets_one_line(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["studio", "--no-browser", "--port", str(taken.getsockname()[1])]) == 2
    assert "is taken" in capsys.readouterr().err


def test_a_missing_extra_is_named(monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "retint.studio.server")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert main(["studio", "--no-browser"]) == 1
    assert "-m pip install fastapi uvicorn" in capsys.readouterr().err
