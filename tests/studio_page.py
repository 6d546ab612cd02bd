"""The studio's page, as a user handles it."""

import numpy as np
from playwright.sync_api import expect

_PIXELS = """image => {
    const pen = new OffscreenCanvas(40, 30).getContext("2d");
    pen.imageSmoothingQuality = "high";
    pen.drawImage(image, 0, 0, 40, 30);
    return [...pen.getImageData(0, 0, 40, 30).data];
}"""
_DROP = """(node, [name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    node.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


class StudioPage:
    def __init__(self, tab, downloads):
        self.tab, self.downloads = tab, downloads
        self.main = tab.locator("main:visible")

    def part(self, name):
        return self.main.locator(f"[data-ref={name}]")

    def button(self, name):
        return self.main.get_by_role("button", name=name, exact=True)

    def visit(self, name):
        (link := self.tab.get_by_role("link", name=name, exact=True)).click()
        expect(link).to_have_attribute("aria-current", "page")

    def choose(self, button, files):
        with self.tab.expect_file_chooser() as chooser:
            self.button(button).first.click()
        chooser.value.set_files(files)

    def drop(self, part, name, content):
        self.part(part).evaluate(_DROP, [name, list(content)])

    def drop_folder(self, folder):
        box = self.part("stage").bounding_box()
        dragged = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
        session = self.tab.context.new_cdp_session(self.tab)
        for step in ("dragEnter", "dragOver", "drop"):
            session.send(
                "Input.dispatchDragEvent",
                {"type": step, "x": box["x"] + 50, "y": box["y"] + 50, "data": dragged},
            )

    def wait_for(self, state):
        expect(self.part("stage")).to_have_attribute("data-state", state, timeout=120_000)

    def at(self, across, down):
        box = self.part("frame").bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def preview(self, layer="after"):
        """What the viewer shows once it has caught up, as 30 x 40 pixels."""
        self.wait_for("ready")
        expect(self.part("stage")).not_to_have_attribute("aria-busy", "true")
        return np.reshape(self.main.locator(f"img.{layer}").evaluate(_PIXELS), (30, 40, 4))[..., :3]

    def download(self, button):
        with self.tab.expect_download(timeout=120_000) as download:
            self.button(button).first.click()
        download.value.save_as(path := self.downloads / download.value.suggested_filename)
        return path
