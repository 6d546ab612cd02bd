"""Progress bars, in a module of their own because Rich is slow to import."""

import sys

from rich import progress as rich_progress
from rich.console import Console
from rich.text import Text

from retint.core.progress import Progress


class _Rate(rich_progress.ProgressColumn):
    def render(self, task: rich_progress.Task) -> Text:
        unit = task.fields["unit"]
        if not (task.speed and unit):
            return Text("")
        return Text(f"{task.speed:.1f} {unit}/s" if task.speed >= 1 else f"{60 * task.speed:.1f} {unit}/min")


class Bars:
    """One bar for each task under way, with its rate and the time left."""

    def __init__(self) -> None:
        self._display = rich_progress.Progress(
            rich_progress.TextColumn("{task.description}", markup=False),
            rich_progress.BarColumn(),
            rich_progress.MofNCompleteColumn(),
            _Rate(),
            rich_progress.TimeRemainingColumn(),
            console=Console(file=sys.stderr, soft_wrap=True),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),  # a piped stdout must keep its lines
            speed_estimate_period=300,
        )
        self._tasks: dict[str, rich_progress.TaskID] = {}

    def update(self, event: Progress) -> None:
        if event.done < event.total:
            if event.task not in self._tasks:
                self._tasks[event.task] = self._display.add_task(event.task, unit=event.unit)
                self._display.start()
            self._display.update(self._tasks[event.task], completed=event.done, total=event.total)
        elif event.task in self._tasks:
            self._display.remove_task(self._tasks.pop(event.task))
            if not self._tasks:
                self.close()

    def close(self) -> None:
        self._display.stop()
