"""The Print tab."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Literal, TypeAlias

from fastapi import APIRouter, Depends, HTTPException, Response

import retint
from retint import ColorMap, FileError, FitError
from retint.core.errors import PrintNotFoundError
from retint.printing.verdict import saved_verdict
from retint.reports.printing import print_report
from retint.studio.downloads import result_name, write_result
from retint.studio.pictures import image_response, small_copy
from retint.studio.session import Answer, CurrentSession, Session
from retint.studio.workspace import Upload

_CHART_SIDE = 480

router = APIRouter(prefix="/print")


@dataclass(frozen=True)
class PrintSetup:
    """A scan of the chart or a saved correction, fixed at one moment."""

    session: Session
    source: Upload
    is_saved: bool
    intent: str
    printer: str
    """The name that its downloads get."""

    def correction(self) -> ColorMap:
        if self.is_saved:
            return self.session.model(self.source, ColorMap)
        return self.session.cache.get("correction", (self.source.id, self.intent), self._calibrate)

    def _calibrate(self) -> ColorMap:
        chart = replace(retint.chart(), name="the chart")
        try:
            return ColorMap.from_print(chart, self.source.path, intent=self.intent, seed=self.session.seed)
        except PrintNotFoundError as error:  # its way out speaks of originals, which this tab does not ask for
            raise FitError(error.problem, "Scan the whole printed chart, sharp and in colour.") from error


def _setup(
    session: CurrentSession, intent: Literal["relative", "perceptual"] = "relative", printer: str = ""
) -> PrintSetup:
    saved = session.workspace.one_in("correction")
    if (source := saved or session.workspace.one_in("scan")) is None:
        raise FileError("The scan is no longer in the studio. Add it again.")
    name = printer.strip() or source.path.stem.removesuffix(".correction")
    return PrintSetup(session, source, saved is not None, intent, name)


CurrentSetup: TypeAlias = Annotated[PrintSetup, Depends(_setup)]


@router.get("/chart")
def chart_preview(session: CurrentSession) -> Response:
    return image_response(session.cache.get("chart", None, lambda: small_copy(retint.chart(), _CHART_SIDE)))


@router.post("/prepare")
def prepare(session: CurrentSession, setup: CurrentSetup) -> Answer:
    with session.reporting("print") as notices:
        correction = setup.correction()
    facts = correction.facts
    answer: Answer = {"notices": notices, "verdict": saved_verdict(facts), "intent": facts.get("intent")}
    if not setup.is_saved:
        report = print_report(correction)
        answer |= {"measurements": report.measurements(), "figures": list(report.figures())}
    return answer


@router.get("/figures/{index}")
def figure(setup: CurrentSetup, index: int) -> Response:
    figures = list(print_report(setup.correction()).figures().values())
    if index not in range(len(figures)):
        raise HTTPException(404)
    return image_response(figures[index])


@router.post("/download/chart")
def download_chart(session: CurrentSession) -> Answer:
    return session.downloads.start("chart.png", retint.chart().save)


@router.post("/download/report")
def download_report(session: CurrentSession, setup: CurrentSetup) -> Answer:
    return session.downloads.start(f"{setup.printer}.report.html", print_report(setup.correction()).save)


@router.post("/download/map/{suffix}")
def download_map(session: CurrentSession, setup: CurrentSetup, suffix: Literal["retint", "cube", "icc"]) -> Answer:
    return session.downloads.start(f"{setup.printer}.correction.{suffix}", setup.correction().save)


@router.post("/download/profile")
def download_profile(session: CurrentSession, setup: CurrentSetup) -> Answer:
    return session.downloads.start(f"{setup.printer}.icc", partial(retint.save_printer_profile, setup.correction()))


@router.post("/download/picture")
def download_picture(session: CurrentSession, setup: CurrentSetup, photo: str) -> Answer:
    source = session.workspace[photo].path
    write = partial(write_result, setup.correction().using(), source)
    return session.downloads.start(result_name(source, "for-print"), write)
