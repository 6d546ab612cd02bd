"""The Print tab."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

import retint
from retint import ColorMap, FitError
from retint.reports.printing import print_report
from retint.studio.flows.match_tab import MapFormat
from retint.studio.pictures import shown, small_copy
from retint.studio.session import Answer, CurrentSession, Session

_CHART_SIDE = 480

router = APIRouter(prefix="/print")


class Recipe(BaseModel):
    scan: str = ""
    model: str | None = None
    intent: str = "relative"
    photo: str = ""

    def correction(self, session: Session) -> ColorMap:
        if self.model:
            return session.model(self.model, ColorMap)
        scan = session.files[self.scan]

        def calibrate() -> ColorMap:
            try:
                return ColorMap.from_print(retint.chart(), scan, intent=self.intent, seed=session.seed)
            except FitError as error:  # its way out speaks of originals, which this tab does not ask for
                cause = str(error).rsplit(". ", 1)[0].replace(" of chart", " of the chart")
                raise FitError(f"{cause}. Scan the whole printed chart, sharp and in colour.") from error

        return session.cache.get("print", (self.scan, self.intent), calibrate)


@router.get("/chart")
def chart_preview(session: CurrentSession) -> Response:
    return shown(session.cache.get("chart", None, lambda: small_copy(retint.chart(), _CHART_SIDE)))


@router.post("/chart")
def chart(session: CurrentSession) -> Answer:
    return session.offer("chart.png", retint.chart().save)


@router.post("/prepare")
def prepare(session: CurrentSession, recipe: Recipe) -> Answer:
    with session.reporting("print") as notices:
        return {"facts": recipe.correction(session).facts, "notices": notices}


@router.post("/preview")
def preview(session: CurrentSession, recipe: Recipe) -> Response:
    return shown(print_report(recipe.correction(session)).draw())


@router.post("/report")
def report(session: CurrentSession, recipe: Recipe) -> Answer:
    return session.offer("report.png", print_report(recipe.correction(session)).save)


@router.post("/map/{suffix}")
def color_map(session: CurrentSession, recipe: Recipe, suffix: MapFormat) -> Answer:
    return session.offer(f"printer.{suffix}", recipe.correction(session).save)


@router.post("/picture")
def picture(session: CurrentSession, recipe: Recipe) -> Answer:
    return session.offer_result(recipe.correction(session).using(), recipe.photo)
