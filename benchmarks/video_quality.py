"""Flicker, error and speed of colorizing film, against colorizing each of its frames alone.

    python benchmarks/video_quality.py [CLIP...] [--like REF... | --pretrained] [--frames N]

Each colour clip is greyed and colorized both ways. By default, six of its own frames are the references.
A still from the examples, with fresh simulated grain in each frame, is always among the clips.

Flicker is the mean a*b* change between frames aligned by the colour clip's motion, without cuts and
occlusions. Error is the mean a*b* distance from the colour clip. Both are measured on frames painted at 16
bits; "in file" is the flicker of the 8-bit H.264 results, which includes their rounding and compression.
Times are from grey file to colour file, with the model already fitted.
The film's is short, so it is the median of five.
"""

import argparse
import tempfile
import time
from itertools import islice, repeat
from pathlib import Path

import av
import cv2
import numpy as np

import retint
from retint.color.space import SRGB
from retint.core.stopping import stopping_together
from retint.io.outputs import guard_output
from retint.io.video.codecs import JOB
from retint.io.video.encoding import Encoding
from retint.io.video.frames import planes_of
from retint.io.video.reading import Video
from retint.io.video.writing import write_video
from retint.video.planning import painted_frames, planner_for
from retint.vision.cuts import with_cuts

EXAMPLES = Path(__file__).parent.parent / "examples"
RUNS = 5
GRAIN = 6
"""The deviation of the still's grain, in 8-bit levels."""


def frames_of(path, count=None):
    return (np.asarray(frame.picture()) for frame in islice(Video.open(path).frames(0), count))


def unrounded(path):
    """The frames at 16 bits, so that reading them adds no rounding of its own."""
    video = Video.open(path)
    layout = video.stream_info.layout
    return (layout.to_rgb(planes_of(frame.decoded, layout.dtype), np.dtype("u2")) for frame in video.frames(0))


def write_grey(path, frames, grain):
    rng = np.random.default_rng(0)
    with av.open(str(path), "w") as output:
        height, width = frames[0].shape[:2]
        stream = output.add_stream("libx264", 25, {"crf": "14", "preset": "veryfast"}, width=width, height=height)
        for frame in frames:
            grey = SRGB.lab_to_rgb(SRGB.rgb_to_lab(frame) * np.float32([1, 0, 0]))[..., 1] * 255
            grey = (grey + rng.normal(0.5, grain, grey.shape)).clip(0, 255).astype(np.uint8)
            output.mux(stream.encode(av.VideoFrame.from_ndarray(np.dstack([grey] * 3), "rgb24")))
        output.mux(stream.encode(None))


def colorize_alone(operation, source, target):
    """With film's reader and writer, and frames side by side on all cores. Returns the plans."""
    video, plans = Video.open(source), {}
    encoding = Encoding.choose(video.stream_info, target.suffix, None, None)

    def decide(frame):
        return operation.plan(frame.picture())

    def paint(index, frame, plan):
        plans[index] = plan
        return frame.painted(plan.paint, encoding.layout)

    def render(_):
        return painted_frames(video, lambda start: repeat((decide, None)), 0, paint)

    write_video(
        guard_output(target, reads=(source,), overwrite=False),
        encoding,
        render,
        source=source,
        tags={JOB: ""},
        strip=False,
        resume=False,
    )
    return [plans[index] for index in sorted(plans)]


def timed(function, *arguments):
    wall, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments)
    return result, np.array([time.perf_counter() - wall, time.process_time() - cpu])


def alignment(previous, lab):
    """Where each pixel was in the previous frame, and whether the way back agrees."""
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    before, now = ((each[..., 0] * 2.55).astype(np.uint8) for each in (previous, lab))
    back, forth = finder.calc(now, before, None), finder.calc(before, now, None)
    places = back + np.float32(np.indices(now.shape)[::-1].transpose(1, 2, 0))
    missed = back + cv2.remap(forth, places, None, cv2.INTER_LINEAR, borderValue=(99, 99))
    return places, length(missed) < 1


def length(vectors):
    return np.hypot(vectors[..., 0], vectors[..., 1])


def measure(truth, *results):
    """The flicker and the error of each result, which is an iterable of frames."""
    flickers, errors, previous = [], [], None
    marked = with_cuts(map(SRGB.rgb_to_lab, truth), lambda lab: lab[..., 0].copy())
    for (lab, is_cut), *frames in zip(marked, *results, strict=True):
        colors = [SRGB.rgb_to_lab(frame)[..., 1:].copy() for frame in frames]
        errors.append([length(each - lab[..., 1:]).mean() for each in colors])
        if not is_cut:
            places, seen = alignment(previous[0], lab)
            aligned = (cv2.remap(each, places, None, cv2.INTER_LINEAR) for each in previous[1])
            if seen.any():
                flickers.append([length(a - b)[seen].mean() for a, b in zip(colors, aligned, strict=True)])
        previous = lab, colors
    return np.mean(flickers, 0), np.mean(errors, 0)


def compare(name, truth, colorizer, grain=0):
    operation = colorizer.using()
    with tempfile.TemporaryDirectory() as folder, stopping_together():
        grey, alone, film = (Path(folder, f"{stem}.mp4") for stem in ("grey", "alone", "film"))
        write_grey(grey, truth[:8], grain)
        retint.process(operation, grey, film)  # loads the kernels
        write_grey(grey, truth, grain)
        plans, slow = timed(colorize_alone, operation, grey, alone)
        runs = [timed(lambda: retint.process(operation, grey, film, overwrite=True)) for _ in range(RUNS)]
        summary, quick = runs[-1][0], np.median([times for _, times in runs], 0)
        if not summary.written:
            raise SystemExit(summary.outcomes[0].message)

        def painted(plans):
            return (plan.paint(frame, 0) for frame, plan in zip(unrounded(grey), plans, strict=True))

        video = Video.open(grey)
        carried = painted_frames(video, planner_for(operation, video), 0, lambda index, frame, plan: plan)
        flicker, error = measure(truth, painted(plans), painted(carried), unrounded(alone), unrounded(film))
    height, width = truth[0].shape[:2]
    print(f"{name}: {len(truth)} frames of {width} x {height}\n{'':18}{'alone':>8}{'film':>8}{'ratio':>8}")
    for label, (first, second) in {
        "flicker": flicker[:2],
        "flicker in file": flicker[2:],
        "error": error[:2],
    }.items():
        print(f"  {label:16}{first:8.3f}{second:8.3f}{second / first:8.3f}")
    for label, first, second in zip(("frames/s", "frames/CPU s"), len(truth) / slow, len(truth) / quick, strict=True):
        print(f"  {label:16}{first:8.2f}{second:8.2f}{second / first:8.1f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", nargs="*", type=Path, metavar="CLIP", help="short colour videos in 8 bits")
    parser.add_argument("--like", nargs="+", metavar="REF", help="references, in place of each clip's frames")
    parser.add_argument("--frames", type=int, metavar="N", help="use only the first N of each clip")
    parser.add_argument("--method", help="the colorizing method")
    parser.add_argument("--pretrained", action="store_true", help="use no references")
    arguments = parser.parse_args()

    def colorizer(references):
        if arguments.pretrained:
            return retint.Colorizer.pretrained()
        return retint.Colorizer.fit(references, method=arguments.method)

    still = np.asarray(retint.Picture.open(EXAMPLES / "peaks.jpg"))
    count = min(arguments.frames or 96, 96)
    compare("grainy still", [still] * count, colorizer(EXAMPLES / "references"), GRAIN)
    for clip in arguments.clips:
        frames = [
            frame[: len(frame) // 2 * 2, : frame.shape[1] // 2 * 2] for frame in frames_of(clip, arguments.frames)
        ]
        own = [frames[int((number + 0.5) * len(frames) / 6)] for number in range(6)]
        compare(clip.name, frames, colorizer(arguments.like or own))


if __name__ == "__main__":
    main()
