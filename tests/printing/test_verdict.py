"""The verdict and the report, on simulated printers."""

import json
from html import escape
from pathlib import Path

import numpy as np
import pytest
from captures import captured
from looks import difference, load, photo, save, to_bytes

import retint
from retint import ColorMap
from retint.cli.main import main
from retint.printing.verdict import saved_verdict


def curves(*powers, black=0.07):
    return lambda pixels: to_bytes(black + (1 - black) * (pixels / 255) ** np.array(powers))


def washed_out(pixels):
    unit = curves(0.75, 0.75, 0.75)(pixels) / 255
    return to_bytes(0.6 * unit + 0.4 * unit.mean(2, keepdims=True))


def verdict_on(printer, chart, **options):
    return ColorMap.from_print(chart, captured(printer(chart)), **options).facts["verdict"]


@pytest.mark.parametrize(
    ("printer", "said", "unsaid"),
    [
        (curves(1.35, 1.38, 1.7), ("too dark", "yellow"), ("light", "blue")),
        (curves(1.25, 1.15, 0.9), ("blue",), ("yellow", "light")),
        (washed_out, ("too light", "too dull"), ("dark", "yellow", "blue")),
    ],
)
def test_it_names_what_is_wrong_with_the_prints(printer, said, unsaid, chart):
    sentence = verdict_on(printer, chart)["prints"]
    assert all(words in sentence for words in said) and not any(words in sentence for words in unsaid), sentence


@pytest.mark.parametrize(("channel", "ink"), [(0, "cyan"), (2, "yellow")])
def test_a_missing_ink_is_named(channel, ink, chart):
    def printer(pixels):
        result = curves(1, 1, 1)(pixels)
        result[..., channel] = pixels.max(2) if ink == "yellow" else 255  # with and without a black ink
        return np.maximum(result, 18)

    verdict = verdict_on(printer, chart)
    assert (verdict["grade"], verdict["prints"]) == ("poor", f"The printer prints no {ink}.")


def test_an_accurate_printer_needs_nothing_and_a_harmful_correction_says_so(chart, photos):
    def printer(pixels):
        return np.maximum(pixels, 30)

    scan = captured(printer(chart))
    assert ColorMap.from_print(chart, scan).facts["verdict"]["grade"] == "unneeded"
    lifted = ColorMap.from_print(chart, scan, intent="perceptual")
    assert difference(printer(lifted.apply(photos)), photos) > difference(printer(photos), photos) + 0.5
    assert lifted.facts["verdict"]["grade"] == "poor"
    assert "worse" in lifted.facts["verdict"]["correction"]


def test_the_verdict_comes_first_and_is_shown_again_when_loaded(chart, sheet, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save("chart.png", chart), save("scan.png", captured(sheet)), save("a.png", photo(side=64))
    assert main(["calibrate", "chart.png", "scan.png", "-o", "printer.retint", "--report", "report.html"]) == 0
    sentences = saved_verdict(retint.load("printer.retint").facts).sentences
    assert tuple(capsys.readouterr().out.splitlines()[:3]) == sentences
    page = Path("report.html").read_text("utf-8")
    assert all(0 < page.index(escape(sentence)) < page.index("<table") < page.index("<img") for sentence in sentences)

    for command in (["apply", "printer.retint", "a.png"], ["inspect", "printer.retint"]):
        assert main(command) == 0
        assert sentences[0] in capsys.readouterr().out.splitlines()[0]
    assert main(["apply", "printer.retint", "a.png", "-o", "b.png", "--json"]) == 0
    json.loads(capsys.readouterr().out)


def test_the_report_is_also_one_picture_but_only_of_a_fresh_correction(clean, tmp_path):
    report = retint.print_report(clean)
    report.save(tmp_path / "report.png")
    assert np.array_equal(load(tmp_path / "report.png"), report.draw())
    clean.save(tmp_path / "printer.retint")
    with pytest.raises(retint.UsageError, match="Calibrate again"):
        retint.print_report(retint.load(tmp_path / "printer.retint"))


@pytest.mark.parametrize("facts", [{}, {"verdict": "good"}, {"verdict": {"grade": "good", "prints": 3}}])
def test_a_map_without_a_whole_verdict_has_none(facts):
    assert saved_verdict(facts) is None
