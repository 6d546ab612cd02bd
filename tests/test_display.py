"""What the public objects show in a terminal and in a notebook."""

import base64
import html
import io
import shutil

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from picture_files import distance, scene, write
from PIL import Image
from scenes import greyed, landscape, small_colorizer

import retint


def shown(thing):
    (data,) = thing._repr_mimebundle_(include=None, exclude=None).values()
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(data))))


def test_every_repr_is_one_short_line(tmp_path):
    colorizer, matcher = small_colorizer(), retint.Matcher(scene() // 2, method="paper")
    look = matcher.fit(scene())
    look.save(tmp_path / "look.cube")
    summary = retint.process(look, write(tmp_path / "a.png"))
    evaluation, segmentation = retint.evaluate(colorizer, landscape(9)), retint.segment(scene(), method="paper")
    things = [colorizer, colorizer.using(), colorizer.draft(greyed(landscape(9))), matcher, look, look.using()]
    things += [summary, evaluation, evaluation.cases[0], segmentation, segmentation.objects[0]]
    things += [retint.load(tmp_path / "look.cube"), retint.inspect(tmp_path / "look.cube"), retint.chart()]
    for text in map(repr, things):
        assert len(text) < 160 and "\n" not in text and " at 0x" not in text
    assert repr(summary) == "<Summary: 1 written>"


@pytest.mark.parametrize("channels", [3, 4])
def test_a_picture_shows_its_pixels_and_no_more_than_a_notebook_needs(channels):
    assert distance(shown(retint.Picture.open(scene(channels=channels))), scene(channels=channels)) < 1
    assert shown(retint.Picture.open(scene(100, 2000, channels))).shape == (40, 800, channels)


def test_a_map_shows_colours_before_and_after():
    look = retint.ColorMap.fit(scene(), like=scene() // 2, method="paper")
    before, after = np.hsplit(shown(look), 2)
    assert distance(after, look.apply(before)) < 3 < distance(after, before)


def test_a_report_shows_its_page_and_a_files_name_stays_text(tmp_path):
    retint.ColorMap.fit(scene(), like=scene() // 2, method="paper").save(path := tmp_path / "a'&b.cube")
    report = retint.inspect(path)
    report.save(tmp_path / "a.html")
    framed = report._repr_html_().partition('srcdoc="')[2].partition('"')[0]
    assert html.unescape(framed) == (tmp_path / "a.html").read_text("utf-8")


def test_the_notebook_runs_and_its_cells_show_pictures(tmp_path, examples, backbone):
    folder = shutil.copytree(examples, tmp_path / "examples")
    notebook = nbformat.read(folder / "tour.ipynb", 4)
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/jpeg" in output.get("data", {}) for output in outputs) >= 5
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
