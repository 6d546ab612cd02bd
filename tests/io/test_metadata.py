import struct
from xml.etree import ElementTree

import pytest
from picture_files import Dim, exiftool, scene, tags_of, write
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from retint import Picture

SUFFIXES = ["jpg", "png", "tif", "webp", "avif", "jp2"]
CAPTIONS = {
    "EXIF:Artist": "Archive Å",
    "EXIF:Copyright": "Public domain",
    "EXIF:ImageDescription": "港の朝",
    "EXIF:DateTimeOriginal": "1931:05:06 07:08:09",
    "EXIF:ModifyDate": "2020:01:02 03:04:05",
    "EXIF:GPSLatitude": 48.5,
    "XMP:Title": "Harbour <1> & boats",
    "IPTC:Caption-Abstract": "Quai d'été",
    "IPTC:Keywords": "odd",
}


@pytest.fixture(scope="module")
def captioned(tmp_path_factory):
    """Files that lie on their side, with captions written by ExifTool."""
    folder = tmp_path_factory.mktemp("captioned")
    paths = {suffix: write(folder / f"a.{suffix}", dpi=(300, 600)) for suffix in ("jpg", "png", "tif")}
    settings = [f"-{name}={value}" for name, value in CAPTIONS.items()]
    settings += ["-EXIF:Orientation#=6", "-XMP:Orientation#=6", "-IPTC:CodedCharacterSet=UTF8"]
    exiftool(*settings, "-ExifImageWidth=56", *paths.values())
    exiftool(f"-ThumbnailImage<={write(folder / 'thumbnail.jpg', scene(8, 8))}", paths["jpg"])
    assert "EXIF:ThumbnailImage" in tags_of(paths["jpg"])[0]
    return paths


@pytest.mark.parametrize("source", ["jpg", "png", "tif"])
def test_captions_survive_into_every_format_and_stale_facts_do_not(captioned, tmp_path, source):
    targets = [tmp_path / f"b.{suffix}" for suffix in SUFFIXES]
    for target in targets:
        Dim(estimated="local").apply(captioned[source]).save(target)
    for suffix, target, tags in zip(SUFFIXES, targets, tags_of(*targets), strict=True):
        if suffix in ("webp", "avif"):
            tags |= {"IPTC:Caption-Abstract": tags["XMP:Description"], "IPTC:Keywords": tags["XMP:Subject"]}
        assert {name: tags.get(name) for name in CAPTIONS} == CAPTIONS, suffix
        assert (tags["EXIF:XResolution"], tags["EXIF:YResolution"]) == (600, 300), suffix
        assert tags["EXIF:Orientation"] == 1 and "XMP:Orientation" not in tags
        assert tags["EXIF:ExifImageWidth"] == 40 and "EXIF:ThumbnailImage" not in tags
        assert (tags["XMP:ColorsEstimated"], tags["XMP:Method"]) == (True, "local")
        ElementTree.fromstring(Picture.open(target).pages[0].raster.metadata.xmp)

        Picture.open(target).save(target.with_suffix(f".{suffix}.tif"))
    for tags in tags_of(*(target.with_name(f"{target.name}.tif") for target in targets)):
        assert tags["EXIF:Artist"] == "Archive Å" and tags["XMP:ColorsEstimated"]
        assert tags["EXIF:XResolution"] == 600


def test_strip_leaves_only_resolution_profile_and_the_estimate(captioned, tmp_path):
    targets = [tmp_path / f"b.{suffix}" for suffix in SUFFIXES]
    for target in targets:
        Dim(estimated="local").apply(captioned["jpg"]).save(target, strip=True)
        assert Picture.open(target).pages[0].raster.metadata.dpi == pytest.approx((600, 300))
    for tags in tags_of(*targets):
        assert not {*CAPTIONS, "XMP:Description"} & set(tags)
        assert tags["XMP:ColorsEstimated"] and "ICC_Profile:ProfileDescription" in tags


def test_comments_and_png_texts(tmp_path):
    texts = PngInfo()
    texts.add_text("Author", "Zoë", zip=True)
    Picture.open(write(tmp_path / "a.png", pnginfo=texts)).save(tmp_path / "b.png")
    assert Image.open(tmp_path / "b.png").text == {"Author": "Zoë"}
    Picture.open(write(tmp_path / "a.jpg", comment="Box 4")).save(tmp_path / "b.jpg")
    assert Image.open(tmp_path / "b.jpg").info["comment"] == b"Box 4"


def test_xmp_too_long_for_one_jpeg_segment(tmp_path):
    story = "word " * 20_000 + "end"
    (tmp_path / "story.txt").write_text(story)
    exiftool(f"-XMP:Description<={tmp_path / 'story.txt'}", source := write(tmp_path / "a.jpg"))
    Dim(estimated="paper").apply(source).save(tmp_path / "b.jpg")
    (tags,) = tags_of(tmp_path / "b.jpg")
    assert tags["XMP:Description"] == story and tags["XMP:Method"] == "paper"


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
def test_a_maker_note_that_points_into_itself_stays_readable(tmp_path, suffix):
    def directory(*entries):
        return len(entries).to_bytes(2, "little") + b"".join(struct.pack("<HHII", *e) for e in entries) + bytes(4)

    note = directory((9, 2, 32, 218)) + b"The archive".ljust(32, b"\0")  # Canon's owner name
    block = (b"II*\0\x08\0\0\0" + directory((271, 2, 6, 38), (34665, 4, 1, 44)) + b"Canon\0") + directory(
        (37500, 7, len(note), 200)
    )
    source = write(tmp_path / "a.jpg", exif=b"Exif\0\0" + block.ljust(200, b"\0") + note)
    Picture.open(source).save(target := tmp_path / f"b.{suffix}")
    assert [tags["MakerNotes:OwnerName"] for tags in tags_of(source, target)] == ["The archive"] * 2


def test_an_iptc_caption_joins_a_description_in_another_language(tmp_path):
    source, target = write(tmp_path / "a.jpg"), tmp_path / "b.webp"
    exiftool("-XMP:Description-de=Hafen", "-IPTC:Caption-Abstract=Quay & boats", source)
    Picture.open(source).save(target)
    tags = tags_of(target)[0]
    assert (tags["XMP:Description"], tags["XMP:Description-de"]) == ("Quay & boats", "Hafen")
