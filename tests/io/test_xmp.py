"""What a result's XMP says, as ExifTool and Python's own XML parser read it."""

import json
import struct
from xml.etree import ElementTree

import numpy as np
import pillow_heif
import pytest
from picture_files import Dim, exiftool, notices, read, tags_of, write
from PIL import Image

from retint import Picture

pillow_heif.register_heif_opener()

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
SOURCE_TYPES = "http://cv.iptc.org/newscodes/digitalsourcetype/"
NAMESPACES = {
    "t": "http://ns.adobe.com/tiff/1.0/",
    "d": "http://purl.org/dc/elements/1.1/",
    "tiff": "urn:somebody:else",
    "cam": "http://ns.google.com/photos/1.0/camera/",
    "box": "http://ns.google.com/photos/1.0/container/",
    "item": "http://ns.google.com/photos/1.0/container/item/",
    "rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "area": "http://ns.adobe.com/xmp/sType/Area#",
    "dim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
}


def packet(attributes="", elements=""):
    """With none of the usual prefixes, not even for RDF."""
    declared = " ".join(f"xmlns:{prefix}='{name}'" for prefix, name in NAMESPACES.items())
    description = f"<r:Description r:about='' {declared} {attributes}>{elements}</r:Description>"
    return f"<m:xmpmeta xmlns:m='adobe:ns:meta/'><r:RDF xmlns:r='{RDF}'>{description}</r:RDF></m:xmpmeta>".encode()


def result_of(source, operation=None):
    (operation or Dim()).apply(source).save(target := source.with_name("b.png"), overwrite=True)
    return target


def properties(path):
    root = ElementTree.fromstring(Image.open(path).info["xmp"])
    found = {element.tag: element.text for element in root.iter()}
    found |= {key: value for element in root.iter() for key, value in element.items()}
    prefixes = {f"{{{name}": f"{prefix}:" for prefix, name in NAMESPACES.items()}
    return {prefixes.get(key.rpartition("}")[0], "") + key.rpartition("}")[2]: value for key, value in found.items()}


def test_properties_go_by_namespace_in_either_syntax(tmp_path):
    xmp = packet("t:Orientation='1' tiff:Orientation='kept'", "<t:ImageWidth>9</t:ImageWidth><t:Make>A</t:Make>")
    found = properties(result_of(write(tmp_path / "a.jpg", xmp=xmp), Dim(estimated="local")))
    assert not {"t:Orientation", "t:ImageWidth"} & set(found)
    assert (found["tiff:Orientation"], found["t:Make"], found["Method"]) == ("kept", "A", "local")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda xmp: xmp + bytes(9),
        lambda xmp: b"\n " + xmp + b"<?xpacket end",
        lambda xmp: xmp.replace(b"&amp;", b"&"),
        lambda xmp: xmp.replace(b"</m:xmpmeta>", b""),
        lambda xmp: xmp.replace(b"<t:Model>", b"<t:Model>\x01\xe9"),
    ],
)
def test_sloppy_xml_keeps_its_captions(tmp_path, spoil):
    xmp = spoil(packet(elements="<t:Model>M</t:Model><t:Make>Smith &amp; Sons, Zürich</t:Make>"))
    assert properties(result_of(write(tmp_path / "a.jpg", xmp=xmp)))["t:Make"] == "Smith & Sons, Zürich"


def test_an_entity_never_reads_another_file(tmp_path):
    (tmp_path / "private.txt").write_text("private")
    doctype = f"<!DOCTYPE m [<!ENTITY e SYSTEM '{(tmp_path / 'private.txt').as_uri()}'>]>".encode()
    source = write(tmp_path / "a.jpg", xmp=doctype + packet(elements="<t:Make>A&e;</t:Make>"))
    assert properties(result_of(source))["t:Make"] == "A&e;"


def marked(path, orientation, **options):
    """A black picture of 200 x 100 with a white face at 20..60 across and 10..40 down."""
    pixels = np.zeros((100, 200, 3), np.uint8)
    pixels[10:40, 20:60] = 255
    exif = Image.Exif()
    exif[274] = orientation
    return write(path, pixels, exif=exif.tobytes(), **options)


def face_in(path):
    """Its left, top, width and height in pixels, and the picture's width and height."""
    white = read(path)[..., 0] > 128
    down, across = np.nonzero(white)
    return np.array([across.min(), down.min(), np.ptp(across) + 1, np.ptp(down) + 1]), np.array(white.shape[::-1])


def test_regions_follow_the_face_in_every_orientation(tmp_path):
    sources = [marked(tmp_path / f"{orientation}.jpg", orientation) for orientation in range(1, 9)]
    exiftool(
        "-XMP-mwg-rs:RegionInfo={AppliedToDimensions={W=200,H=100,Unit=pixel},"
        "RegionList=[{Area={X=0.2,Y=0.25,W=0.2,H=0.3,Unit=normalized},Name=Sitter}]}",
        "-XMP-MP:RegionInfoMP={Regions=[{Rectangle=0.1|, 0.1|, 0.2|, 0.3,PersonDisplayName=Sitter}]}",
        "-XMP-iptcExt:ImageRegion=[{RegionBoundary={RbShape=rectangle,RbUnit=pixel,RbX=20,RbY=10,RbW=40,RbH=30}},"
        "{RegionBoundary={RbShape=circle,RbUnit=relative,RbX=0.2,RbY=0.25,RbRx=0.1}}]",
        "-EXIF:SubjectArea=40 25 40 30",
        *sources,
    )
    targets = [source.with_suffix(".png") for source in sources]
    for source, target in zip(sources, targets, strict=True):
        Picture.open(source).save(target)
    for target, tags in zip(targets, json.loads(exiftool("-j", "-struct", *targets)), strict=True):
        face, size = face_in(target)
        centred, sizes = [*(face[:2] + face[2:] / 2), *face[2:]], np.tile(size, 2)
        area, applied = tags["RegionInfo"]["RegionList"][0]["Area"], tags["RegionInfo"]["AppliedToDimensions"]
        assert np.allclose([area[key] for key in "XYWH"] * sizes, centred)
        assert [applied["W"], applied["H"]] == size.tolist()
        assert np.allclose(json.loads(f"[{tags['RegionInfoMP']['Regions'][0]['Rectangle']}]") * sizes, face)
        rectangle, circle = (region["RegionBoundary"] for region in tags["ImageRegion"])
        assert np.allclose([rectangle[f"Rb{key}"] for key in "XYWH"], face)
        assert np.allclose([circle["RbX"], circle["RbY"], circle["RbRx"]] * sizes[:3], [*centred[:2], 20])
        assert np.allclose([float(word) for word in tags["SubjectArea"].split()], centred)


def mwg_region(width, height):
    area = "<rs:Area area:x='0.2' area:y='0.25' area:w='0.2' area:h='0.3'/>"
    listed = f"<rs:RegionList><r:Bag><r:li><r:Description>{area}</r:Description></r:li></r:Bag></rs:RegionList>"
    applied = f"<rs:AppliedToDimensions dim:w='{width}' dim:h='{height}'/>"
    return packet(elements=f"<rs:Regions r:parseType='Resource'>{applied}{listed}</rs:Regions>")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_regions_follow_the_rotation_of_a_heic(tmp_path, orientation):
    target = result_of(marked(tmp_path / "a.heic", orientation, xmp=mwg_region(200, 100)))
    (face, size), found = face_in(target), properties(target)
    assert size[0] == (100 if orientation > 4 else 200)
    assert np.allclose([float(found["area:x"]), float(found["area:y"])] * size, face[:2] + face[2:] / 2, atol=1)


def test_regions_that_were_measured_upright_stay(tmp_path):
    found = properties(result_of(marked(tmp_path / "a.jpg", 6, xmp=mwg_region(100, 200))))
    assert (found["area:x"], found["area:y"], found["dim:w"]) == ("0.2", "0.25", "100")


def test_a_colorized_scan_says_so_and_drops_what_is_stale(tmp_path):
    settings = {"DigitalSourceType": SOURCE_TYPES + "print", "ConvertToGrayscale": True, "GrayMixerRed": 5}
    settings |= {"DocumentID": "xmp.did:1", "Sharpness": 40}
    source = write(tmp_path / "a.jpg")
    words = [f"-XMP{'-crs' * (name == 'Sharpness')}:{name}={value}" for name, value in settings.items()]
    exiftool(*words, "-XMP-xmpMM:InstanceID=xmp.iid:1", source)
    Dim().apply(source).save(tmp_path / "graded.jpg")
    Dim(estimated="local").apply(source).save(tmp_path / "colorized.jpg")
    Picture.open(tmp_path / "colorized.jpg").save(tmp_path / "bare.jpg", strip=True)
    graded, colorized, bare = tags_of(*(tmp_path / f"{name}.jpg" for name in ("graded", "colorized", "bare")))
    assert {name: graded[f"XMP:{name}"] for name in settings} == settings
    assert "XMP:InstanceID" not in graded | colorized
    assert not {"XMP:ConvertToGrayscale", "XMP:GrayMixerRed"} & set(colorized)
    assert (colorized["XMP:DocumentID"], colorized["XMP:Sharpness"]) == ("xmp.did:1", 40)
    for tags in (colorized, bare):
        assert tags["XMP:DigitalSourceType"] == SOURCE_TYPES + "compositeWithTrainedAlgorithmicMedia"


DIRECTORY = "<box:Directory><r:Seq><r:li><box:Item item:Semantic='%s'/></r:li></r:Seq></box:Directory>"


def samsung_trailer(kind):
    return b"SEFH" + struct.pack("<IIHHIII", 106, 1, 0, kind, 8, 8, 24) + b"SEFT"


@pytest.mark.parametrize(
    ("attributes", "elements", "trailer", "has_clip"),
    [
        ("cam:MotionPhoto='1' cam:MotionPhotoVersion='1'", DIRECTORY % "MotionPhoto", b"", True),
        ("cam:MicroVideo='1' cam:MicroVideoOffset='8'", "", b"", True),
        ("", "", samsung_trailer(0x0A30), True),
        ("cam:MotionPhoto='0'", DIRECTORY % "GainMap", samsung_trailer(0x0A01), False),
    ],
)
def test_a_motion_photo_becomes_a_still_with_a_notice(tmp_path, attributes, elements, trailer, has_clip):
    source = write(tmp_path / "a.jpg", xmp=packet(f"{attributes} cam:BurstID='7'", elements))
    source.write_bytes(source.read_bytes() + b"the clip" + trailer)
    with notices() as texts:
        found = properties(result_of(source))
    assert any("motion photo" in text for text in texts) == has_clip
    assert [name for name in found if name.startswith(("cam:", "box:", "item:"))] == ["cam:BurstID"]
