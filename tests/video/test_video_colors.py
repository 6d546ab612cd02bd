"""Colorizing and matching film: steady colour that follows the motion and stops at cuts."""

import os
import signal
import subprocess
import sys

import cv2
import numpy as np
import pytest
from clips import (
    SOUND,
    ab,
    decode,
    encode,
    greyed,
    needs_ffmpeg,
    pan,
    pattern,
    photo,
    probe,
    raw,
    stream,
    times,
    track,
    write_cube,
)
from skimage.color import rgb2lab

import retint
from retint.video.propagation import Keyframe, propagate_colors
from retint.video.small_frames import MotionFrame

pytestmark = needs_ffmpeg


@pytest.fixture(scope="module")
def scenes(examples):
    return photo(examples / "peaks.jpg"), photo(examples / "references" / "sunset.jpg")


@pytest.fixture(scope="module")
def colorizer(scenes):
    stills = [frame for scene in scenes for frame in pan(scene, 3, 30)]
    return retint.Colorizer.fit(stills, method="local", forest=retint.ForestSettings(trees=4, samples=8000))


def result_of(model, source, output=None, **options):
    [outcome] = retint.process(model, source, output, **options).outcomes
    assert outcome.status == "written", outcome.message
    return outcome.output


def distance(first, second):
    return np.linalg.norm(first - second, axis=-1).mean(axis=(-2, -1))


def test_a_grainy_pan_is_steadier_than_its_frames_alone_and_as_true(tmp_path, scenes, colorizer):
    truth, rng = pan(scenes[0], 40), np.random.default_rng(0)
    grey = [np.uint8((frame + rng.normal(0, 4, frame.shape)).clip(0, 255)) for frame in greyed(truth)]
    result = result_of(colorizer, encode(tmp_path / "a.mkv", grey, "-c:v ffv1 -pix_fmt gray16le"))
    # At 8 bits, rounding would be most of what is left to measure.
    film = ab(np.frombuffer(raw(result, "-pix_fmt rgb48le"), "<u2").reshape(40, 96, 128, 3) / 257)
    alone = ab([colorizer.apply(frame * np.uint16(257)) / 257 for frame in grey[:6]])

    def flicker(colors):
        soft = np.array([cv2.blur(each, (7, 7)) for each in colors])  # without the grain itself
        return distance(soft[1:, :, 4:-5], soft[:-1, :, 5:-4])

    assert flicker(film).max() < flicker(alone).mean() / 2  # also at the key frames
    assert flicker(film).mean() < flicker(alone).mean() / 3
    assert distance(film[:6], ab(truth[:6])).mean() < 1.1 * distance(alone, ab(truth[:6])).mean()
    assert probe(result, "format_tags")["format"]["tags"]["RETINT_COLORS_ESTIMATED"] == "local"


def test_no_colour_crosses_a_cut(tmp_path, scenes, colorizer):
    first, second = (greyed(pan(scene, 10)) for scene in scenes)
    joined, before, after = (
        decode(result_of(colorizer, encode(tmp_path / f"{number}.mkv", frames)))
        for number, frames in enumerate([first + second, first, second])
    )
    assert np.array_equal(joined, np.concatenate([before, after]))


def test_a_moving_object_takes_its_colour_along_and_leaves_none_behind():
    rng = np.random.default_rng(0)
    ground, skin = (cv2.GaussianBlur(rng.normal(0, 25, (96, 192)).astype("f4"), (0, 0), 1.5) for _ in range(2))

    def frame(at):
        lightness, colors = ground + 35, np.zeros((96, 192, 2), "f4")
        place = np.s_[32:64, 16 + 5 * at : 48 + 5 * at]
        lightness[place], colors[place] = skin[:32, :32] + 70, (50, 0)
        return lightness, colors

    motions = [MotionFrame.of(frame(0)[0])]
    for at in range(1, 17):
        motions.append(MotionFrame.of(frame(at)[0], motions[-1]))
    keyframes = {at: Keyframe(lambda at=at: frame(at)[1], is_smoothed=False) for at in (0, 16)}
    results = list(propagate_colors((motion, keyframes.get(at), at) for at, motion in enumerate(motions)))
    assert [at for _, at in results] == list(range(17))
    for colored, at in results:
        colors = colored.colors
        inside = (frame(at)[1][..., 0] > 0).astype(np.uint8)
        core, near = cv2.erode(inside, np.ones((7, 7))), cv2.dilate(inside, np.ones((9, 9)))
        assert colors[core > 0, 0].mean() > 45
        assert (colors[near == 0, 0] > 10).sum() < 0.03 * inside.sum()


def test_colour_film_is_skipped_and_colour_shots_stay(tmp_path, scenes, colorizer):
    color = pan(scenes[0], 8)
    [skipped] = retint.process(colorizer, source := encode(tmp_path / "color.mkv", color)).skipped
    assert "recolor=True" in skipped.message and not skipped.output.exists()
    assert not np.array_equal(decode(result_of(colorizer.using(recolor=True), source)), color)
    grey = [np.dstack([frame] * 3) for frame in greyed(pan(scenes[1], 20))]
    mixed = decode(result_of(colorizer, encode(tmp_path / "mixed.mkv", grey + color)))
    assert np.array_equal(mixed[20:], color)
    assert distance(ab(mixed[:20]), 0).min() > 3


@pytest.mark.parametrize("order", [1, -1])
def test_grey_frames_beside_a_dissolve_into_colour_are_colorized(tmp_path, scenes, colorizer, order):
    color = np.array(pan(scenes[0], 36))
    shares = np.clip((np.arange(36) - 20) / 10, 0, 1)[:, None, None, None]
    frames = np.uint8(color * shares + np.array(greyed(color))[..., None] * (1 - shares))
    result = decode(result_of(colorizer, encode(tmp_path / "a.mkv", frames[::order])))[::order]
    assert (distance(ab(result[:20]), ab(color[:20])) < 0.5 * distance(ab(color[:20]), 0)).all()
    assert np.array_equal(result[30:], frames[30:])


def test_film_needs_no_references(tmp_path, scenes, backbone):
    colorizer, grey = retint.Colorizer.pretrained(), greyed(pan(scenes[0], 12))
    film = ab(decode(result_of(colorizer, encode(tmp_path / "a.mkv", grey))))
    still = ab(colorizer.apply(grey[6]))
    assert distance(film[6], still) < 0.4 * distance(still, 0)


def test_a_library_gives_each_scene_its_photos_once_and_names_them(tmp_path, scenes, backbone):
    for name, scene in zip(("peaks", "sunset"), scenes, strict=True):
        for number, still in enumerate(pan(scene, 16, 3)):
            cv2.imwrite(str(tmp_path / f"{name}{number}.png"), still[..., ::-1])
    library = retint.Colorizer.fit(tmp_path, forest=retint.ForestSettings(trees=2, samples=2000))
    source = encode(tmp_path / "a.mkv", greyed(pan(scenes[0], 15) + pan(scenes[1], 15)))
    [outcome] = retint.process(library, source).written
    first, second = outcome.facts["picks"]
    assert first["frame"] == 1 and all("peaks" in name for name in first["references"])
    assert second["frame"] == 16 and all("sunset" in name for name in second["references"])

    (frames := tmp_path / "frames").mkdir()
    for number, frame in enumerate(greyed(pan(scenes[0], 3))):
        cv2.imwrite(str(frames / f"{number}.png"), frame)
    written = retint.process(library, frames, tmp_path / "out", sequence=True).written
    assert [each.facts["references"][0][:5] for each in written] == ["peaks"] * 3


def test_levels_give_a_film_one_tone_curve_that_a_flash_does_not_change(scenes, colorizer):
    shots = [np.array(greyed(pan(scene, 18))) // 3 + base for scene, base in zip(scenes, (90, 60), strict=True)]
    flat = np.concatenate([np.zeros((1, 96, 128), np.uint8), *shots])
    flat[12, :20, :20] = 255
    before = rgb2lab(np.stack([flat] * 3, -1)[1:])[..., 0]
    after = rgb2lab(retint.process_frames(colorizer.using(levels=True), flat[..., None])[1:])[..., 0]
    assert np.ptp(np.percentile(after, [1, 99])) > 1.9 * np.ptp(np.percentile(before, [1, 99]))
    assert max(np.ptp(after[flat[1:] == tone]) for tone in np.unique(flat[1:])) < 0.6  # 8-bit rounding
    assert np.mean((after < 3) | (after > 96)) < 0.01


@pytest.mark.parametrize("shape", [(1, 64, 64), (9, 6, 10), (9, 200, 8)])
def test_black_tiny_and_single_frames_pass(tmp_path, scenes, colorizer, shape):
    source = encode(tmp_path / "a.mkv", np.zeros(shape, np.uint8))
    for model in colorizer, retint.Matcher(scenes[0], method="paper"):
        assert decode(result_of(model, source)).shape == (*shape, 3)


def test_each_shot_gets_one_map_of_its_own(tmp_path, scenes):
    truth = np.array([frame for scene in scenes for frame in [scene] * 5])
    casts = np.repeat([(1, 0.85, 0.7), (0.7, 0.9, 1)], 5, axis=0)[:, None, None]
    source = encode(tmp_path / "a.mkv", np.uint8(truth * casts))
    matched = decode(result_of(retint.Matcher(scenes), source))
    assert distance(ab(decode(source)), ab(truth)).min() > 8
    assert distance(ab(matched), ab(truth)).max() < 2
    assert len({frame.tobytes() for frame in matched}) == 2


def interrupted(model, source, output, after, **options):
    def stop(event):
        if getattr(event, "unit", "") == "frames" and after <= event.done < event.total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        retint.process(model, source, output, progress=stop, **options)
    assert not output.exists()


def resumed(model, source, output, **options):
    """The frame with which it goes on."""
    events = []
    result_of(model, source, output, resume=True, progress=events.append, **options)
    assert not list(output.parent.glob(".*"))
    return next(event.done for event in events if getattr(event, "unit", "") == "frames")


@pytest.mark.parametrize("verb", ["colorize", "match"])
def test_a_resumed_film_equals_an_unbroken_one(tmp_path, scenes, colorizer, verb):
    lengths = (30, 130) if verb == "colorize" else (300, 20)
    frames = [each for scene, n in zip(scenes, lengths, strict=True) for each in (pan(scene, 75) * 4)[:n]]
    frames = [frame[::2, ::2] for frame in (greyed(frames) if verb == "colorize" else frames)]
    model = colorizer if verb == "colorize" else retint.Matcher(scenes[1], method="paper")
    source = encode(tmp_path / "a.mp4", frames, "-c:v libx264 -g 20 -pix_fmt yuv420p")
    stop = 152 if verb == "colorize" else 290
    interrupted(model, source, output := tmp_path / "b.mkv", stop, codec="ffv1")
    assert resumed(model, source, output, codec="ffv1") > stop - 5
    assert raw(output) == raw(result_of(model, source, tmp_path / "c.mkv", codec="ffv1"))


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "h264"), ("a.mts", "hevc")])
def test_a_resumed_lossy_video_keeps_its_times_and_sound(tmp_path, name, codec):
    look = retint.load(write_cube(tmp_path / "same.cube"))
    source = pattern(tmp_path / name, "-c:v libx264 -pix_fmt yuv420p -c:a ac3", frames=200, inputs=[SOUND])
    interrupted(look, source, output := tmp_path / "b.mp4", 150, codec=codec)
    [journal] = tmp_path.glob(".*")
    journal.write_bytes(journal.read_bytes()[:-7])  # as after a power cut
    assert resumed(look, source, output, codec=codec) >= 96
    assert (times(output), track(output, "a")) == (times(source), track(source, "a"))
    assert np.abs(decode(output).astype(int) - decode(source)).mean(axis=(1, 2, 3)).max() < 3


def test_other_options_start_anew(tmp_path):
    look = retint.load(write_cube(tmp_path / "same.cube"))
    source = pattern(tmp_path / "a.mkv", "-c:v ffv1")
    interrupted(look, source, output := tmp_path / "b.mkv", 8)
    assert resumed(look.using(strength=0.5), source, output) == 0


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_job_leaves_no_result_and_goes_on(tmp_path):
    look = retint.load(write_cube(tmp_path / "same.cube"))
    source = pattern(tmp_path / "a.mkv", "-c:v ffv1", frames=30)
    script = """if True:
        import os, retint
        def kill(event):
            if getattr(event, "done", 0) >= 20:
                os.kill(os.getpid(), 9)
        retint.process(retint.load("same.cube"), "a.mkv", "b.mkv", progress=kill)
    """
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -signal.SIGKILL
    assert not (output := tmp_path / "b.mkv").exists()
    assert resumed(look, source, output) >= 15
    assert times(output) == times(source)


@pytest.fixture
def reel(tmp_path, scenes):
    (folder := tmp_path / "reel").mkdir()
    for number, frame in enumerate(greyed(pan(scenes[0], 12)), 1):
        cv2.imwrite(str(folder / f"frame{number}.png"), frame.astype(np.uint16) * 257)
    return folder


def test_a_sequence_gives_frames_or_a_video_in_the_order_of_its_numbers(tmp_path, scenes, colorizer, reel):
    assert len(retint.process(colorizer, reel, tmp_path / "out", sequence=True).written) == 12
    frames = np.array([retint.Picture.open(tmp_path / "out" / f"frame{n}.png") for n in range(1, 13)])
    video = result_of(colorizer, reel, tmp_path / "a.mkv", sequence=True, fps=23.976)
    assert frames.dtype == np.uint16 and stream(video)["r_frame_rate"] == "24000/1001"
    assert raw(video, "-pix_fmt rgb48le") == frames.tobytes()
    from_video = decode(result_of(colorizer, encode(tmp_path / "b.mkv", greyed(pan(scenes[0], 12)))))
    assert np.abs(frames / 257 - from_video).mean() < 1


def test_a_sequence_resumes_and_is_redone_when_any_frame_changes(colorizer, reel):
    def written():
        return len(retint.process(colorizer, reel, sequence=True, resume=True).written)

    assert written() == 12
    before = (lost := reel / "frame7.colorized.png").read_bytes()
    lost.unlink()
    assert written() == 1 and lost.read_bytes() == before
    os.utime(reel / "frame3.png", (0, 0))
    assert written() == 0
    (reel / "frame3.png").write_bytes((reel / "frame4.png").read_bytes())
    assert written() == 11, "the result of the frame that is gone is kept"


def test_a_frame_of_another_size_is_named(colorizer, reel):
    cv2.imwrite(str(reel / "frame5.png"), np.zeros((8, 8), np.uint8))
    failed = retint.process(colorizer, reel, sequence=True).failed
    assert failed and all("frame5.png: differs" in outcome.message for outcome in failed)
