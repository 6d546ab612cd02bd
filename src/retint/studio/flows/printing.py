"""The Print tab."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

import retint
from retint import ColorMap, FitError
from retint.reports.printing import print_report
from retint.studio.desk import Answer, Desk, TheDesk
from retint.studio.flows.matching import MapFormat
from retint.studio.pictures import shown, small_copy

_CHART_SIDE = 480

router = APIRouter(prefix="/print")


class Recipe(BaseModel):
    scan: str = ""
    model: str | None = None
    intent: str = "relative"
    photo: str = ""

    def correction(self, desk: Desk) -> ColorMap:
        if self.model:
            return desk.model(self.model, ColorMap)
        scan = desk.files[self.scan]

        def calibrate() -> ColorMap:
            try:
                return ColorMap.from_print(retint.chart(), scan, intent=self.intent, seed=desk.seed)
            except FitError as error:  # its way out speaks of originals, which this tab does not ask for
                cause = str(error).rsplit(". ", 1)[0].replace(" of chart", " of the chart")
                raise FitError(f"{cause}. Scan the whole printed chart, sharp and in colour.") from error

        return desk.memo.get("print", (self.scan, self.intent), calibrate)


@router.get("/chart")
def chart_preview(desk: TheDesk) -> Response:
    return shown(desk.memo.get("chart", None, lambda: small_copy(retint.chart(), _CHART_SIDE)))


@router.post("/chart")
def chart(desk: TheDesk) -> Answer:
    return desk.offer("chart.png", retint.chart().save)


@router.post("/prepare")
def prepare(desk: TheDesk, recipe: Recipe) -> Answer:
    with desk.reporting("print") as notices:
        return {"facts": recipe.correction(desk).facts, "notices": notices}


@router.post("/preview")
def preview(desk: TheDesk, recipe: Recipe) -> Response:
    return shown(print_report(recipe.correction(desk)).draw())


@router.post("/report")
def report(desk: TheDesk, recipe: Recipe) -> Answer:
    return desk.offer("report.png", print_report(recipe.correction(desk)).save)


@router.post("/map/{suffix}")
def color_map(desk: TheDesk, recipe: Recipe, suffix: MapFormat) -> Answer:
    return desk.offer(f"printer.{suffix}", recipe.correction(desk).save)


@router.post("/picture")
def picture(desk: TheDesk, recipe: Recipe) -> Answer:
    return desk.offer_result(recipe.correction(desk).using(), recipe.photo)
