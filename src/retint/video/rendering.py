"""Painting a film's frames on all cores, into a video file."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from retint.colorization.colorizer import ColorizeOperation
from retint.core.errors import FileError
from retint.core.files import Destination
from retint.core.wording import option
from retint.io.icc import built_in
from retint.io.picture import RenderPlan
from retint.io.raster import ALPHA
from retint.io.video import sequence
from retint.io.video.codecs import ESTIMATED, JOB
from retint.io.video.encoding import Encoding
from retint.io.video.frames import PaintedFrame, VideoFrame
from retint.io.video.planes import Layout
from retint.io.video.reading import Video
from retint.io.video.stream_info import StreamInfo
from retint.io.video.writing import write_video
from retint.io.writing import SaveOptions, without_extra_samples
from retint.operations.base import Operation
from retint.video.planning import Planner, painted_frames, planner_for
from retint.video.restore_film import RestoringPlanner


@dataclass(frozen=True)
class Rendering:
    """One video file that is to be written."""

    operation: Operation
    target: Destination
    save_options: SaveOptions
    codec: str | None
    stamp: str
    resume: bool
    _picks: dict[int, Sequence[str]] = field(default_factory=dict, init=False)
    """The names of the photos picked from a library, by the index of the key frame."""

    def from_video(self, source: Path) -> Mapping[str, Any]:
        video = Video.open(source)
        planner = planner_for(self.operation, video)
        encoding = self._encoding(video.stream_info)

        def paint(index: int, frame: VideoFrame, plan: RenderPlan) -> PaintedFrame:
            self._record_picks(index, plan)
            return frame.painted(plan.paint, encoding.layout)

        def render(times: Sequence[int]) -> Generator[PaintedFrame]:
            video.known_times.extend(times)
            return painted_frames(video, planner, max(0, len(times) - 1), paint)

        return self._write(encoding, planner, render, source)

    def from_sequence(self, film: sequence.Sequence, rate: Fraction) -> Mapping[str, Any]:
        planner, raster = planner_for(self.operation, film), film.first.pages[0].raster
        layout = Layout("gbr", 8 if raster.dtype == np.uint8 else 16, alpha=ALPHA in raster.extras)
        width, height = film.first.width, film.first.height
        stream_info = StreamInfo(
            width=width, height=height, layout=layout, rate=rate, time_base=1 / rate, codec="", lossless=True
        )
        encoding = self._encoding(stream_info)

        def paint(index: int, frame: sequence.StillFrame, plan: RenderPlan) -> PaintedFrame:
            self._record_picks(index, plan)
            page = frame.picture().repaint(lambda _: plan).pages[0]
            pixels = without_extra_samples(
                page.output(built_in("srgb"), layout.dtype), keep_alpha=layout.alpha
            ).gather()
            planes = encoding.layout.from_rgb(np.ascontiguousarray(pixels[..., :3]))
            if encoding.layout.alpha:
                opacity = pixels[..., 3] if pixels.shape[2] > 3 else np.full_like(pixels[..., 0], 2**layout.bits - 1)
                planes.append(encoding.layout.alpha_from(opacity, layout))
            return PaintedFrame(planes, index, 1)

        return self._write(
            encoding, planner, lambda times: painted_frames(film, planner, max(0, len(times) - 1), paint), None
        )

    def _record_picks(self, index: int, plan: RenderPlan) -> None:
        if "references" in plan.facts:
            self._picks[index] = plan.facts["references"]

    def _pick_facts(self) -> dict[str, Any]:
        runs = groupby(sorted(self._picks), self._picks.__getitem__)
        picks = [{"frame": next(indices) + 1, "references": list(names)} for names, indices in runs]
        return {"picks": picks} if picks else {}

    def _encoding(self, stream_info: StreamInfo) -> Encoding:
        if self.save_options.profile:
            raise FileError(f"{self.target}: a video holds no ICC profile. Leave out {option('output_profile')}.")
        return Encoding.choose(stream_info, self.target.suffix, self.codec, self.save_options.quality)

    def _write(
        self,
        encoding: Encoding,
        planner: Planner[Any],
        render: Callable[[Sequence[int]], Generator[PaintedFrame]],
        source: Path | None,
    ) -> Mapping[str, Any]:
        tags, facts = {JOB: self.stamp}, {"codec": encoding.codec.name}
        operation = planner.colorizing if isinstance(planner, RestoringPlanner) else self.operation
        if isinstance(operation, ColorizeOperation):
            tags[ESTIMATED] = facts["method"] = operation.colorizer.method
        count = write_video(
            self.target,
            encoding,
            render,
            source=source,
            tags=tags,
            strip=self.save_options.strip,
            resume=self.resume,
        )
        return facts | self._pick_facts() | {"frames": count, "summary": f"{count} frames, {encoding.codec.name}"}
