"""The Photos tab: a grid of results, and one photo opened for hints."""

from functools import partial

from fastapi import APIRouter, Response

from retint import Picture
from retint.studio.archive import archive_name, write_archive
from retint.studio.edits import Change, Edits, Place, Share
from retint.studio.file_kinds import HINTS_ENDING
from retint.studio.hint_layers import draw_layer, outlines_of, trace_layer
from retint.studio.pictures import QUICK_SIDE, THUMBNAIL_SIDE, coarse_grid, image_response, preview_side
from retint.studio.pipeline import PhotoSetup, Steering
from retint.studio.session import EVERY_PHOTO, Answer, CurrentSession
from retint.vision.filters import scaled_shape

_OUTLINE_SIDE = 1024

router = APIRouter(prefix="/photos")


@router.post("/steering")
def learn_steering(session: CurrentSession) -> Answer:
    """Learn from the references before the first tile, so that what is wrong with them is said once."""
    with session.reporting("grid") as notices:
        Steering.of(session).colorizer(session)
    return {"notices": notices}


@router.post("/download/all")
def download_all(session: CurrentSession) -> Answer:
    photos = session.workspace.all_in("photos")
    setups = [PhotoSetup.of(session, photo, is_open=False) for photo in photos]
    return session.downloads.start(archive_name(photos), partial(write_archive, setups, session.files))


@router.post("/download/model")
def download_model(session: CurrentSession) -> Answer:
    steering = Steering.of(session)
    source = next(iter(steering.references), steering.model)
    name = (source.folder.rpartition("/")[2] or source.path.stem) if source else "retint"
    return session.downloads.start(f"{name}.colorizer.retint", lambda path: steering.colorizer(session).save(path))


@router.get("/{photo}/tile")
def tile(session: CurrentSession, photo: str) -> Response:
    """A small result. A header says which treatment it got."""
    setup = PhotoSetup.of(session, session.workspace[photo], is_open=False)

    def make() -> Response:
        response = image_response(setup.preview(THUMBNAIL_SIDE))
        response.headers["retint-treatment"] = setup.treatment
        return response

    key = photo, setup.edits.model_dump_json(), setup.steering
    with session.reporting("grid"):
        return session.cache.get("tile", key, make, keep=EVERY_PHOTO)


@router.post("/{photo}/prepare")
def prepare(session: CurrentSession, photo: str) -> Answer:
    setup = PhotoSetup.of(session, session.workspace[photo])
    with session.reporting("photos") as notices:
        answer: Answer = {"notices": notices, "treatment": setup.treatment}
        session.small(setup.photo, QUICK_SIDE)
        if setup.treatment == "colorize":
            draft = setup.draft()
            # One hint that is thrown away does the groundwork, so that the user's first is as quick as the rest.
            draft.render(points=[(draft.picture.width / 2, draft.picture.height / 2, "#808080")])
            answer |= {"unsure": draft.unsure, "doubt": coarse_grid((100 - draft.confidence * 100).round().astype(int))}
        else:
            setup.preview(QUICK_SIDE)
    return answer


@router.post("/{photo}/preview")
def preview(session: CurrentSession, photo: str, edits: Edits, sharp: bool = False) -> Response:
    """The page sends the edits, because a stroke or a slider shows before it is kept."""
    return image_response(PhotoSetup.of(session, session.workspace[photo], edits).preview(preview_side(sharp)))


@router.post("/{photo}/suggestions")
def suggestions(session: CurrentSession, photo: str, across: Share, down: Share) -> list[str]:
    draft = PhotoSetup.of(session, session.workspace[photo]).draft()
    return draft.suggestions(across * draft.picture.width, down * draft.picture.height)


@router.post("/{photo}/outline")
def outline(session: CurrentSession, photo: str, across: Share, down: Share) -> list[list[Place]]:
    """The border of the object that a colour at this spot would change."""
    setup = PhotoSetup.of(session, session.workspace[photo])
    shape = scaled_shape((setup.photo.height, setup.photo.width), _OUTLINE_SIDE)
    return [each for matte in setup.mattes([(across, down)]) for each in outlines_of(matte.mask(shape) > 0.5)]


@router.post("/{photo}/layer/{layer}")
def load_layer(session: CurrentSession, photo: str, layer: str) -> None:
    """Add a layer's strokes to the photo's hints. The layer itself is not kept."""
    target = session.workspace[photo]
    try:
        patches = trace_layer(Picture.open(session.workspace[layer].path), target)
    finally:
        session.workspace.remove([layer])
    settings = {} if target.coloring == "grey" else {"treatment": "colorize"}
    session.workspace.change(target, Change(settings=settings, put=[*patches]))


@router.post("/{photo}/download/picture")
def download_picture(session: CurrentSession, photo: str) -> Answer:
    setup = PhotoSetup.of(session, session.workspace[photo])
    return session.downloads.start(setup.result_name, setup.write)


@router.post("/{photo}/download/hints")
def download_hints(session: CurrentSession, photo: str) -> Answer:
    upload = session.workspace[photo]
    layer = Picture.open(draw_layer(session.workspace.edits(upload).hints, upload))
    return session.downloads.start(f"{upload.path.stem}{HINTS_ENDING}.png", layer.save)
