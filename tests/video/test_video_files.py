"""What a video keeps on its way through Retint, as ffprobe and ffmpeg see it."""

import subprocess
import sys

import numpy as np
import pytest
from clips import (
    SOUND,
    decode,
    encode,
    failure,
    graded,
    needs_ffmpeg,
    pattern,
    probe,
    raw,
    run,
    stream,
    times,
    track,
    write_cube,
)

import retint
from retint.cli.main import main

pytestmark = needs_ffmpeg
H264 = "-c:v libx264 -pix_fmt yuv420p"
HEVC = "-c:v libx265 -x265-params log-level=none"


@pytest.fixture(scope="module")
def same(tmp_path_factory):
    return retint.load(write_cube(tmp_path_factory.mktemp("luts") / "same.cube"))


@pytest.fixture(scope="module")
def swap(tmp_path_factory):
    path = tmp_path_factory.mktemp("luts") / "swap.cube"
    return retint.load(write_cube(path, lambda red, green, blue: (green, blue, red)))


def notices_of(model, source, output=None, **options):
    events = []
    result = graded(model, source, output, progress=events.append, **options)
    return result, " ".join(event.text for event in events if isinstance(event, retint.Notice))


def difference(first, second):
    return np.abs(first.astype(int) - second).mean()


@pytest.mark.parametrize(
    ("name", "options", "suffix", "codec", "layout"),
    [
        ("a.mp4", H264, ".mp4", "h264", "yuv420p"),
        ("ä [1] %d.MP4", H264, ".MP4", "h264", "yuv420p"),
        ("a.mkv", "-c:v libx264 -pix_fmt yuv422p10le", ".mkv", "h264", "yuv422p10le"),
        ("a.mov", f"{HEVC} -pix_fmt yuv420p10le", ".mov", "hevc", "yuv420p10le"),
        ("a.mov", "-c:v prores_ks -profile:v 2 -pix_fmt yuv422p10le", ".mov", "prores", "yuv422p10le"),
        ("a.mov", "-c:v v210", ".mkv", "ffv1", "yuv422p10le"),
        ("a.mkv", "-c:v ffv1 -pix_fmt gbrp16le", ".mkv", "ffv1", "gbrp16le"),
        ("a.avi", "-c:v huffyuv -pix_fmt yuv422p", ".mkv", "ffv1", "yuv422p"),
        ("a.avi", "-c:v rawvideo -pix_fmt bgr24", ".mkv", "ffv1", "bgr0"),
        ("a.avi", "-c:v mjpeg -pix_fmt yuvj420p", ".mov", "h264", "yuvj420p"),
        ("a.webm", "-c:v libvpx-vp9 -pix_fmt yuv420p", ".webm", "vp9", "yuv420p"),
        ("a.mts", H264, ".mov", "h264", "yuv420p"),
        ("a.mpg", "-c:v mpeg2video -pix_fmt yuv420p", ".mov", "h264", "yuv420p"),
        ("a.dv", "-s 720x480 -pix_fmt yuv411p -frames:v 3", ".mov", "prores", "yuv422p10le"),
        ("a.wmv", "-c:v wmv2", ".mov", "h264", "yuv420p"),
    ],
)
def test_the_result_follows_the_input(tmp_path, swap, name, options, suffix, codec, layout):
    source = pattern(tmp_path / name, options, rate="30000/1001")
    result = graded(swap, source)
    shown = stream(result)
    assert result.name == f"{source.stem}.graded{suffix}"
    assert (shown["codec_name"], shown["pix_fmt"]) == (codec, layout)
    stated = times(source)  # an MPEG stream states none for its last frame
    assert times(result)[: len(stated)] == pytest.approx(stated, abs=6e-4 if suffix == ".mkv" else 2e-6)
    assert shown["r_frame_rate"] == "30000/1001" or name == "a.wmv"  # which counts in milliseconds
    assert difference(decode(result), decode(source)[..., [1, 2, 0]]) < 4
    assert set(tmp_path.iterdir()) == {source, result}


def test_frames_of_an_avi_with_b_frames_come_in_order(tmp_path, same):
    source = pattern(tmp_path / "a.avi", H264)
    result = graded(same, source)
    assert np.diff(times(result)) == pytest.approx([0.04] * 11)
    assert difference(decode(result), decode(source)) < 2


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_variable_rate_and_a_late_start_are_kept(tmp_path, same, name):
    uneven = "-vf settb=1/90000,setpts=9009+N*N*300+N*1777 -vsync passthrough -enc_time_base 1/90000"
    source = pattern(tmp_path / name, H264, uneven)
    assert len(set(np.diff(times(source)).round(3))) > 5
    assert times(graded(same, source)) == times(source)


def test_a_trimmed_mp4_keeps_its_frames_and_its_sound_in_step(tmp_path, same):
    whole = pattern(tmp_path / "whole.mp4", H264, inputs=[SOUND])
    run("ffmpeg", "-ss 0.2 -i", whole, "-c copy", source := tmp_path / "trimmed.mp4")
    result = graded(same, source)
    assert len(times(source)) == 7
    assert (times(result), track(result, "a")) == (times(source), track(source, "a"))


@pytest.mark.parametrize(("codec", "suffix"), [("h264", "mp4"), ("hevc", "mp4"), ("prores", "mov"), ("ffv1", "mkv")])
def test_every_codec_keeps_an_odd_size_and_the_pixel_aspect(tmp_path, same, codec, suffix):
    source = pattern(tmp_path / "a.mkv", "-vf setsar=16/15 -c:v ffv1 -pix_fmt yuv420p", size="97x65")
    result = graded(same, source, tmp_path / f"b.{suffix}", codec=codec)
    shown = stream(result)
    assert (shown["codec_name"], shown["width"], shown["height"]) == (codec, 97, 65)
    assert shown["sample_aspect_ratio"] == "16:15"
    assert difference(decode(result)[:, :, -1], decode(source)[:, :, -1]) < 4
    assert difference(decode(result)[:, -1], decode(source)[:, -1]) < 10
    run("ffmpeg", "-err_detect crccheck+explode -i", result, "-f null -")


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotation_is_kept_and_masks_fit_the_upright_picture(tmp_path, swap, degrees):
    plain = pattern(tmp_path / "plain.mp4", H264)
    run("ffmpeg", "-i", plain, f"-c copy -metadata:s:v rotate={degrees}", source := tmp_path / "a.mp4")
    before = decode(source)
    top = np.zeros(before.shape[1:3], bool)
    top[:32] = True
    result = graded(swap.using(only=top), source)
    assert stream(result)["side_data_list"] == stream(source)["side_data_list"]
    assert difference(decode(result), np.where(top[..., None], before[..., [1, 2, 0]], before)) < 3


@pytest.mark.parametrize("top_first", [0, 1])
@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", H264), ("a.mov", "-c:v prores_ks -pix_fmt yuv422p10le"), ("a.mkv", "-c:v ffv1")],
)
def test_field_order_and_timecode_are_kept(tmp_path, same, name, options, top_first):
    fields = f"-vf setfield={'tff' if top_first else 'bff'} -flags +ildct -top {top_first}"
    source = pattern(tmp_path / name, options, fields, "-timecode 01:02:03;04", rate="30000/1001")
    result = graded(same, source)
    assert stream(result)["field_order"] == stream(source)["field_order"] != "progressive"
    frames = probe(result, "frame=interlaced_frame,top_field_first")["frames"]
    assert {(frame["interlaced_frame"], frame["top_field_first"]) for frame in frames} == {(1, top_first)}
    assert "01:02:03;04" in str(probe(result, "stream_tags:format_tags"))


@pytest.mark.parametrize(("name", "subtitles"), [("a.mp4", "mov_text"), ("a.mkv", "srt"), ("a.mkv", "ass")])
def test_sound_subtitles_chapters_and_tags_are_copied(tmp_path, same, name, subtitles):
    (words := tmp_path / "words.srt").write_text("1\n00:00:00,100 --> 00:00:00,300\nQuay\n")
    chapter = "[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=400\ntitle=One\n"
    (notes := tmp_path / "notes.txt").write_text(f";FFMETADATA1\ntitle=Été\n{chapter}", "utf-8")
    options = "-map 0 -map 1 -map 2 -map 3 -map_metadata 4 -c:a:0 aac -c:a:1 ac3 -metadata:s:a:1 language=fra"
    inputs = [SOUND, SOUND, "-i", words, "-i", notes]
    source = pattern(tmp_path / name, H264, options, f"-c:s {subtitles}", inputs=inputs)
    result, said = notices_of(same, source)
    assert "track" not in said and "sound" not in said
    for select in ("a:0", "a:1", "s:0"):
        assert track(result, select) == track(source, select) != []
    assert times(result) == times(source)
    assert stream(result, "a:1")["tags"]["language"] == "fra"
    assert probe(result, "format_tags")["format"]["tags"]["title"] == "Été"
    assert probe(result, "chapter")["chapters"][0]["tags"]["title"] == "One"
    stripped = graded(same, source, tmp_path / "bare", strip=True)
    assert "title" not in probe(stripped, "format_tags")["format"]["tags"]


@pytest.mark.parametrize(
    ("name", "sound", "output", "becomes"),
    [
        ("a.mkv", "flac", "b.mov", "pcm_s24le"),
        ("a.mov", "pcm_u8", "b.mp4", "aac"),
        ("a.mp4", "aac", "b.webm", "opus"),
    ],
)
def test_sound_that_does_not_fit_is_encoded_anew_with_a_notice(tmp_path, same, name, sound, output, becomes):
    source = pattern(tmp_path / name, H264, f"-c:a {sound} -ar 44100", inputs=[SOUND])
    result, said = notices_of(same, source, tmp_path / output)
    assert f"{sound} sound" in said and stream(result, "a")["codec_name"] == becomes
    samples = np.frombuffer(run("ffmpeg", "-i", result, "-ar 48000 -f s16le -"), np.int16)
    assert len(samples) / 48_000 == pytest.approx(0.5, abs=0.04)
    assert np.abs(np.fft.rfft(samples, 48_000)).argmax() == 440


def test_matroska_keeps_its_cover_and_fonts(tmp_path, same):
    cover, font = pattern(tmp_path / "cover.png", frames=1), tmp_path / "a.ttf"
    font.write_bytes(b"font")
    kinds = "-metadata:s:2 mimetype=image/png -metadata:s:3 mimetype=font/ttf"
    source = pattern(tmp_path / "a.mkv", H264, "-attach", cover, "-attach", font, kinds, inputs=[SOUND])
    result = graded(same, source)
    assert run("ffmpeg", "-i", result, "-map 0:v:1 -c copy -f rawvideo -") == cover.read_bytes()
    assert stream(result, "t")["extradata_size"] == 4
    assert track(result, "a") == track(source, "a")


def test_mp4_subtitles_become_subrip_in_matroska(tmp_path, same):
    (words := tmp_path / "words.srt").write_text("1\n00:00:00,100 --> 00:00:00,300\nQuai d'été\n\n", "utf-8")
    source = pattern(tmp_path / "a.mp4", H264, "-c:s mov_text", inputs=["-i", words])
    result, said = notices_of(same, source, codec="ffv1")
    assert "SubRip" in said and run("ffmpeg", "-i", result, "-f srt -").split() == words.read_bytes().split()


@pytest.mark.parametrize(
    ("matrix", "levels", "codec"),
    [
        ("bt709", "tv", "h264"),
        ("bt709", "pc", "prores"),
        ("smpte170m", "pc", "h264"),
        ("smpte170m", "tv", "prores"),
        ("bt2020nc", "tv", "h264"),
    ],
)
def test_matrix_and_range_are_converted_and_tagged(tmp_path, swap, matrix, levels, codec):
    patches = np.kron([[(200, 40, 40), (30, 180, 60), (250, 250, 250), (8, 8, 8)]], np.ones((32, 16, 1)))
    tags = f"-colorspace {matrix} -color_range {levels} -color_primaries bt709 -color_trc bt709"
    convert = f"-vf scale=out_color_matrix={matrix.removesuffix('nc')}:out_range={levels} -pix_fmt yuv444p"
    source = encode(tmp_path / "a.mkv", np.uint8([patches] * 2), f"{convert} {tags} -c:v ffv1")
    result = graded(swap, source, tmp_path / "b.mov", codec=codec)
    shown = stream(result)
    assert (shown["color_space"], shown["color_primaries"], shown["color_transfer"]) == (
        matrix,
        "bt709",
        "bt709",
    )
    assert shown["color_range"] == ("tv" if codec == "prores" else levels)
    assert np.abs(decode(result)[0, 16, 8::16] - patches[16, 8::16][:, [1, 2, 0]]).max() <= 3


@pytest.mark.parametrize(("size", "matrix"), [("96x64", "smpte170m"), ("1280x32", "bt709")])
def test_an_untagged_video_is_tagged_as_players_read_it(tmp_path, same, size, matrix):
    assert stream(graded(same, pattern(tmp_path / "a.mp4", H264, size=size)))["color_space"] == matrix


def test_ten_bits_and_whiter_than_white_pass_unchanged(tmp_path, same):
    luma = np.arange(1024, dtype="<u2").clip(4, 1019).reshape(32, 32)
    planes = luma.tobytes() + np.full(1024, 512, "<u2").tobytes()
    source = tmp_path / "a.mkv"
    run("ffmpeg", "-f rawvideo -pix_fmt yuv422p10le -s 32x32 -i - -c:v ffv1", source, given=planes)
    assert raw(graded(same, source)) == planes


@pytest.mark.parametrize("options", ["-c:v libx264 -qp 0", "-c:v libx265 -x265-params log-level=none:lossless=1"])
def test_lossless_h264_and_hevc_stay_lossless(tmp_path, same, options):
    noise = np.random.default_rng(0).integers(0, 256, (3, 64, 64), np.uint8)
    source = encode(tmp_path / "a.mp4", noise, f"{options} -pix_fmt yuv420p")
    assert raw(graded(same, source)) == raw(source)


def test_transparency_is_kept(tmp_path, swap):
    source = pattern(tmp_path / "a.mov", "-vf format=rgba,geq=r=r(X\\,Y):g=g(X\\,Y):b=b(X\\,Y):a=X*2 -c:v png")
    alpha = "-vf format=rgba,alphaextract -pix_fmt gray"
    assert raw(graded(swap, source), alpha) == raw(source, alpha)


def test_quality_changes_the_size(tmp_path, same):
    source = pattern(tmp_path / "a.mp4", H264)
    low, high = (graded(same, source, tmp_path / f"{quality}.mp4", quality=quality) for quality in (30, 95))
    assert low.stat().st_size < high.stat().st_size


@pytest.mark.parametrize(("transfer", "name"), [("smpte2084", "PQ"), ("arib-std-b67", "HLG")])
def test_hdr_is_refused_by_name(tmp_path, same, transfer, name):
    source = pattern(tmp_path / "a.mp4", f"-c:v libx264 -pix_fmt yuv420p10le -color_trc {transfer}")
    assert f"HDR ({name}" in failure(same, source)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", H264),
        ("a.mp4", f"{H264} -movflags +faststart"),
        ("a.mkv", "-c:v ffv1"),
        ("a.avi", "-c:v mjpeg"),
        ("a.mts", H264),
        ("a.mpg", "-c:v mpeg2video -q:v 1 -g 1"),
        ("a.wmv", "-c:v wmv2 -q:v 1 -g 1"),
        ("a.mxf", "-c:v mpeg2video -pix_fmt yuv420p -s 640x480 -q:v 1 -g 1"),
    ],
)
def test_a_cut_off_file_is_reported(tmp_path, same, name, options):
    source = pattern(tmp_path / name, options, frames=40)
    whole = source.read_bytes()
    source.write_bytes(whole[: int(len(whole) * 0.9) | 1])
    assert "cut short" in failure(same, source)


def test_a_playlist_under_a_videos_name_is_not_followed(tmp_path, same):
    pattern(tmp_path / "other.mp4", H264)
    (source := tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    assert "not a video" in failure(same, source)


def test_a_folder_may_mix_pictures_and_videos(tmp_path, same):
    (box := tmp_path / "box").mkdir()
    pattern(box / "a.mp4", H264)
    pattern(box / "a.png", frames=1)

    def statuses(**options):
        return [outcome.status for outcome in retint.process(same, box, **options).outcomes]

    assert statuses(dry_run=True) == ["planned"] * 2
    assert statuses() == ["written"] * 2
    assert statuses(resume=True) == ["current"] * 2
    assert statuses(resume=True, codec="hevc") == ["written", "current"]
    assert statuses() == ["failed"] * 2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("a.mp4 -o b.png", "cannot hold the video"),
        ("a.png -o b.mp4", "--sequence"),
        ("a.mp4 -o b.avi", ".mkv"),
        ("a.mp4 -o b.mp4 --codec prores", ".mov"),
        ("a.mp4 --codec divx", "ffv1"),
        ("a.mp4 --fps 24", "--sequence"),
        ("a.png --sequence", "numbered"),
    ],
)
def test_a_wrong_call_gets_one_line(tmp_path, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.mp4").touch()
    (tmp_path / "a.png").touch()
    assert main(["apply", "unread.cube", *words.split()]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line


def test_a_video_is_not_opened_as_a_picture(tmp_path):
    with pytest.raises(retint.FileError, match=r"is a video.*retint\.process"):
        retint.Picture.open(pattern(tmp_path / "a.mp4", H264))


def test_without_pyav_stills_work_and_video_says_what_to_install(tmp_path):
    pattern(tmp_path / "a.mp4", H264)
    pattern(tmp_path / "a.png", frames=1)
    write_cube(tmp_path / "same.cube")
    script = "import sys; sys.modules['av'] = None; from retint.cli.main import main; sys.exit(main())"
    words = [sys.executable, "-c", script, "apply", "same.cube", "a.mp4", "a.png"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and f"{sys.executable} -m pip install av" in done.stderr
    assert (tmp_path / "a.graded.png").exists()


def test_resume_spares_the_result_of_another_video(tmp_path, same):
    for name, frames in (("A", 3), ("B", 4)):
        (tmp_path / name).mkdir()
        pattern(tmp_path / name / "a.mp4", H264, frames=frames)
    result = retint.process(same, tmp_path / "A", tmp_path / "out").written[0].output
    before = result.read_bytes()
    assert retint.process(same, tmp_path / "B", tmp_path / "out", resume=True).failed
    assert result.read_bytes() == before
