"""The studio's page, as a user handles it."""

import numpy as np
from playwright.sync_api import expect

PATIENCE_MS = 180_000
"""Nothing waits this long unless it fails, or the machine is very busy."""

_PIXELS = """image => {
    const pen = new OffscreenCanvas(40, 30).getContext("2d");
    pen.imageSmoothingQuality = "high";
    pen.drawImage(image, 0, 0, 40, 30);
    return [...pen.getImageData(0, 0, 40, 30).data];
}"""


def pixels_of(image):
    """An <img> as 30 x 40 pixels."""
    return np.reshape(image.evaluate(_PIXELS), (30, 40, 4))[..., :3]


def near(one, other):
    return np.abs(one - other).mean() < 1.5


def colorfulness(pixels):
    return np.ptp(pixels, axis=2).mean()


class StudioPage:
    def __init__(self, tab, downloads):
        self.tab, self.downloads = tab, downloads
        self.main = tab.locator("main:visible")
        self.tiles = self.main.locator(".grid > li")

    def part(self, name):
        return self.main.locator(f"[data-ref={name}]")

    def button(self, name):
        return self.tab.get_by_role("button", name=name, exact=True)

    def toast(self, kind):
        return self.tab.locator(f"#toasts .{kind}")

    def tile(self, name):
        return self.tiles.filter(has=self.tab.get_by_text(name, exact=True))

    def marks(self, color):
        return self.part("marks").locator(f"[stroke='{color}']")

    def visit(self, name):
        (link := self.tab.get_by_role("link", name=name, exact=True)).click()
        expect(link).to_have_attribute("aria-current", "page")

    def choose(self, button, files):
        with self.tab.expect_file_chooser() as chooser:
            self.button(button).first.click()
        chooser.value.set_files(files)

    def drop(self, *paths, on=None):
        """Drag files and folders from the disk, by default to the middle of the page."""
        target = self.part(on) if on else self.main.locator(".stage:visible, .shoebox:visible")
        target.scroll_into_view_if_needed()
        box = target.bounding_box()
        dragged = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        session = self.tab.context.new_cdp_session(self.tab)
        for step in ("dragEnter", "dragOver", "drop"):
            place = {"x": box["x"] + box["width"] / 2, "y": max(box["y"], 0) + 40}
            session.send("Input.dispatchDragEvent", {"type": step, "data": dragged} | place)

    def finished(self, count):
        """Wait until the grid shows this many results."""
        self.saved()
        expect(self.main.locator(".grid > li[data-state=ready]")).to_have_count(count)
        expect(self.part("grid")).to_have_attribute("aria-busy", "false")

    def open(self, name):
        self.tile(name).get_by_role("link").click()
        return self.preview()

    def start_on(self, path):
        self.drop(path)
        return self.open(path.name)

    def wait_for(self, state):
        expect(self.part("stage")).to_have_attribute("data-state", state)

    def saved(self):
        expect(self.tab.locator("body[data-saving]")).to_have_count(0)

    def reload(self):
        self.saved()
        self.tab.reload()

    def at(self, across, down):
        box = self.part("frame").bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def pick(self, color):
        self.button("Colour").click()
        self.part("code").fill(color)
        self.button("Use this colour").click()

    def hint(self, across, down, color):
        self.tab.mouse.click(*self.at(across, down))
        self.pick(color)
        self.saved()

    def preview(self, layer="after"):
        """What the viewer shows once it has caught up."""
        self.wait_for("ready")
        self.saved()
        expect(self.part("stage")).not_to_have_attribute("aria-busy", "true")
        return pixels_of(self.main.locator(f"img.{layer}"))

    def download(self, button):
        with self.tab.expect_download() as download:
            self.button(button).first.click()
        download.value.save_as(path := self.downloads / download.value.suggested_filename)
        return path
