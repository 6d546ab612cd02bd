"""Hints on chosen frames of a film, on clips in which the hinted object's place is known."""

import cv2
import numpy as np
import pytest
from clips import ab, encode, greyed, needs_ffmpeg, pan, photo, raw
from PIL import Image
from skimage.data import chelsea

import retint
from retint.colorization.hints import parse_point

BLUE, RED = (70, 110, 220), (200, 50, 50)
RADIUS = 20


@pytest.fixture(scope="module")
def grounds(examples):
    return [greyed([photo(examples / name)])[0][40:136] for name in ("peaks.jpg", "references/sunset.jpg")]


@pytest.fixture(scope="module")
def pretrained(backbone):
    return retint.Colorizer.pretrained()


@pytest.fixture(scope="module")
def local(examples):
    stills = pan(photo(examples / "peaks.jpg"), 3, 30)
    return retint.Colorizer.fit(stills, method="local", forest=retint.ForestSettings(trees=4, samples=8000))


def disc(x, y, radius):
    rows, columns = np.indices((96, 160))
    return np.hypot(columns - x, rows - y) <= radius


def with_cats(ground, *centres):
    """A cat's face at each centre, in front of a landscape."""
    face = cv2.resize(greyed([chelsea()])[0][:, 90:390], (2 * RADIUS + 1,) * 2, interpolation=cv2.INTER_AREA)
    frame = ground[:, :160].copy()
    for x, y in centres:
        moved = cv2.warpAffine(face, np.float32([[1, 0, x - RADIUS], [0, 1, y - RADIUS]]), (160, 96))
        frame = np.where(disc(x, y, RADIUS), moved // 2 + 90, frame)
    return frame


def share_of(color, frame, where):
    """The share of these pixels that has about this colour."""
    wanted = ab([[color]])[0, 0]
    return np.mean(np.linalg.norm(ab(frame)[where] - wanted, axis=1) < np.linalg.norm(wanted) / 2)


def test_a_hint_follows_its_object_both_ways_and_goes_with_it(grounds, pretrained):
    places = [(24 + 2 * at, 60) for at in range(110)]  # out of sight from the 80th on
    frames = [with_cats(grounds[0], place) for place in places]
    result = retint.process_frames(pretrained.using(points=[(*places[29], BLUE, 30)]), frames)
    for frame, place in zip(result[:58], places, strict=False):
        assert share_of(BLUE, frame, disc(*place, RADIUS - 4)) > 0.8
    for frame, place in zip(result, places, strict=True):
        assert share_of(BLUE, frame, ~disc(*place, RADIUS + 6)) < 0.04


def test_a_hint_comes_back_with_its_object(grounds, pretrained):
    places = [(220 - 4 * abs(at - 35), 60) for at in range(71)]
    frames = [with_cats(grounds[0], place) for place in places]
    result = retint.process_frames(pretrained.using(points=[(*places[0], BLUE)]), frames)
    assert share_of(BLUE, result[-1], disc(*places[-1], RADIUS - 4)) > 0.8


@pytest.mark.parametrize("second_frame", [1, 40])
def test_like_objects_keep_their_own_hints_as_they_change_sides(grounds, pretrained, second_frame):
    places = [((30 + 2 * at, 22), (130 - 2 * at, 73)) for at in range(50)]
    points = [(*places[0][0], BLUE), (*places[second_frame - 1][1], RED, second_frame)]
    result = retint.process_frames(pretrained.using(points=points), [with_cats(grounds[0], *two) for two in places])
    for frame, (first, second) in zip(result, places, strict=True):
        assert share_of(BLUE, frame, disc(*first, RADIUS - 5)) > 0.7
        assert share_of(RED, frame, disc(*second, RADIUS - 5)) > 0.7


def test_a_hint_stops_at_cuts_and_needs_no_backbone(grounds, local):
    places = [(60 + 2 * at, 60) for at in range(14)] * 3
    frames = [with_cats(grounds[index // 14 != 1], place) for index, place in enumerate(places)]
    plain = np.array(retint.process_frames(local, frames))
    hinted = np.array(retint.process_frames(local.using(points=[(*places[20], RED, 21)]), frames))
    assert np.array_equal(hinted[:14], plain[:14]) and np.array_equal(hinted[28:], plain[28:])
    assert all(share_of(RED, hinted[at], disc(*places[at], 8)) > 0.6 for at in range(14, 28))


def test_a_hint_on_a_border_is_reported_with_its_frame(grounds, local):
    frames, heard = [np.pad(with_cats(grounds[0], (60, 60)), 24)] * 3, []
    with retint.listening(heard.append):
        list(retint.process_frames(local.using(points=[(4, 4, RED, 2)]), frames))
    assert sum("(frame 2): a hint lies on" in getattr(event, "text", "") for event in heard) == 1


def test_a_hint_outlasts_a_flash(grounds, local):
    frames = [with_cats(grounds[0], (60 + at, 60)) for at in range(14)]
    frames[6] = np.full_like(frames[6], 255)
    result = retint.process_frames(local.using(points=[(60, 60, RED)]), frames)
    assert all(share_of(RED, result[at], disc(60 + at, 60, 8)) > 0.6 for at in range(7, 14))


@needs_ffmpeg
def test_a_resumed_film_has_the_hints_and_levels_of_an_unbroken_one(tmp_path, grounds, local):
    frames = [with_cats(grounds[0], (40 + at // 3, 60))[::2, ::2] // 2 + 60 for at in range(232)]
    source, output = encode(tmp_path / "a.mkv", frames), tmp_path / "b.mkv"
    operation = local.using(points=[(22, 30, RED, 10), (20, 4, BLUE, 230)], levels=True)

    def stop(event):
        if getattr(event, "unit", "") == "frames" and 222 <= event.done < event.total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        retint.process(operation, source, output, progress=stop)
    events = []
    assert retint.process(operation, source, output, resume=True, progress=events.append).written
    assert next(event.done for event in events if getattr(event, "unit", "") == "frames") > 216
    assert raw(output) == raw(retint.process(operation, source).written[0].output)


def save_layer(path, color, x, y):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(np.uint8(disc(x, y, 5)[..., None] * (*color, 255))).save(path)
    return path


@pytest.fixture
def reel(tmp_path, grounds):
    """Two shots of three frames."""
    (folder := tmp_path / "reel").mkdir()
    for index in range(6):
        Image.fromarray(with_cats(grounds[index // 3], (60 + index, 60))).save(folder / f"{index + 101}.png")
    return folder


def test_layers_name_their_frame_and_a_changed_one_redoes_the_sequence(tmp_path, reel, local):
    def shares(color):
        summary = retint.process(
            local.using(hints=tmp_path / "hints"), reel, tmp_path / "out", sequence=True, resume=True
        )
        return [share_of(color, np.asarray(Image.open(each.output)), disc(62, 60, 6)) > 0.6 for each in summary.written]

    save_layer(tmp_path / "hints" / "reel@5.png", RED, 64, 60)
    assert shares(RED) == [False] * 3 + [True] * 3
    assert shares(RED) == []
    save_layer(tmp_path / "hints" / "reel.png", BLUE, 60, 60)
    assert shares(BLUE) == [True] * 3 + [False] * 3


@pytest.mark.parametrize(("name", "hinted"), [("strokes.png", 0), ("strokes@6.png", 1)])
def test_a_single_layer_is_for_the_first_frame_or_the_one_in_its_name(tmp_path, reel, local, name, hinted):
    result = retint.process_frames(local.using(hints=save_layer(tmp_path / name, RED, 62, 60)), sorted(reel.iterdir()))
    assert [share_of(RED, np.asarray(each), disc(62, 60, 6)) > 0.6 for each in result[1::3]] == [not hinted, hinted]


def test_hints_that_fit_no_frame_are_refused(tmp_path, reel, local):
    def message(**hints):
        summary = retint.process(local.using(**hints), reel, tmp_path / "out", sequence=True)
        assert len(summary.failed) == 6
        return summary.failed[0].message

    assert "frame 7, but the film ends with frame 6" in message(points=[(5, 5, RED, 7)])
    assert "outside its 160 x 96" in message(points=[(500, 5, RED, 2)])
    assert "counted from 1" in message(hints=save_layer(tmp_path / "a@0.png", RED, 9, 9))
    assert "Name it reel@3.png" in message(hints=save_layer(tmp_path / "hints" / "103.png", RED, 9, 9).parent)
    with pytest.raises(retint.FileError, match="still picture, but a hint is for frame 2"):
        local.apply(reel / "101.png", points=[(5, 5, RED, 2)])


def test_a_typed_hint_may_name_its_frame():
    assert parse_point("12,8.5,lab(40, 6, -30)@25") == (12, 8.5, "lab(40, 6, -30)", 25)
    for text in "1,2,red@", "1,2,red@0", "1,2,red@-3", "1,2,red@1.5", "1,2@3":
        with pytest.raises(retint.UsageError, match=r"(?i)frame"):
            parse_point(text)
