"""A colorizer with its options, as a batch runs it."""

from pathlib import Path
from typing import TYPE_CHECKING

from retint.colorization.draft import Draft, check_saturation
from retint.colorization.hints import Hints
from retint.core.cache import digest
from retint.core.progress import notice
from retint.io.picture import Picture, RenderPlan
from retint.operations.base import Operation

if TYPE_CHECKING:
    from retint.colorization.colorizer import Colorizer


class ColorizeOperation(Operation):
    word = "colorized"

    def __init__(self, colorizer: "Colorizer", hints: Hints, saturation: float, detail: int, recolor: bool) -> None:
        check_saturation(saturation)
        self.colorizer, self.hints = colorizer, hints
        self.saturation, self.detail, self.recolor = float(saturation), detail, recolor
        self.reads = (*colorizer.reads, *hints.files)

    def draft(self, page: Picture) -> Draft:
        return self.colorizer.draft(page, detail=self.detail, recolor=self.recolor)

    def plan(self, page: Picture) -> RenderPlan:
        return self.finish(self.draft(page))

    def finish(self, draft: Draft) -> RenderPlan:
        if draft.is_much_unsure:
            notice(
                f"{draft.picture.name}: the references say little about {draft.unsure:.0%} of it, so its colour "
                "there is a cautious guess. Add references that show such things, or give hints."
            )
        return draft.render_plan(self.hints, self.saturation, draft.picture)

    def fingerprint(self, source: Path) -> str:
        return digest(self.colorizer.key, self.hints.fingerprint(source), self.saturation, self.detail, self.recolor)
