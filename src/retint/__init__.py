"""Give a picture the colours of other pictures."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from retint.colorization.settings import ForestSettings as ForestSettings
    from retint.core.errors import FileError as FileError
    from retint.core.errors import FitError as FitError
    from retint.core.errors import MissingError as MissingError
    from retint.core.errors import RetintError as RetintError
    from retint.core.errors import SkippedError as SkippedError
    from retint.core.errors import UsageError as UsageError
    from retint.core.progress import Notice as Notice
    from retint.core.progress import Progress as Progress
    from retint.core.progress import listening as listening
    from retint.core.threads import set_threads as set_threads
    from retint.io.picture import Picture as Picture
    from retint.jobs.batch import Summary as Summary
    from retint.jobs.batch import process as process
    from retint.jobs.task import Outcome as Outcome
    from retint.matching.paper import PaperOptions as PaperOptions
    from retint.models.chart import chart as chart
    from retint.models.color_map import ColorMap as ColorMap
    from retint.models.colorizer import Colorizer as Colorizer
    from retint.models.colorizer import colorize as colorize
    from retint.models.draft import Draft as Draft
    from retint.models.loading import load as load
    from retint.models.matcher import Matcher as Matcher
    from retint.models.matcher import match as match
    from retint.models.preference import Preference as Preference
    from retint.models.preference import prefer as prefer
    from retint.models.remembering import remember as remember
    from retint.reports.evaluation import evaluate as evaluate
    from retint.reports.inspection import inspect as inspect
    from retint.reports.printing import print_report as print_report
    from retint.reports.segments import segment as segment

# Imported on first use, so that `import retint` and `retint --help` start at once.
_HOMES = {
    "FileError": "core.errors",
    "FitError": "core.errors",
    "MissingError": "core.errors",
    "RetintError": "core.errors",
    "SkippedError": "core.errors",
    "UsageError": "core.errors",
    "Notice": "core.progress",
    "Progress": "core.progress",
    "listening": "core.progress",
    "set_threads": "core.threads",
    "Picture": "io.picture",
    "Summary": "jobs.batch",
    "Outcome": "jobs.task",
    "Draft": "models.draft",
    "ForestSettings": "colorization.settings",
    "process": "jobs.batch",
    "Colorizer": "models.colorizer",
    "colorize": "models.colorizer",
    "ColorMap": "models.color_map",
    "Matcher": "models.matcher",
    "match": "models.matcher",
    "load": "models.loading",
    "chart": "models.chart",
    "Preference": "models.preference",
    "prefer": "models.preference",
    "remember": "models.remembering",
    "print_report": "reports.printing",
    "PaperOptions": "matching.paper",
    "segment": "reports.segments",
    "evaluate": "reports.evaluation",
    "inspect": "reports.inspection",
}

__all__ = list(_HOMES)


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # hidden from type checkers, which would otherwise accept any misspelt name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'retint' has no attribute {name!r}")
        return getattr(import_module(f"retint.{_HOMES[name]}"), name)
