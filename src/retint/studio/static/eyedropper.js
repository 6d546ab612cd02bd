// The dialog that takes a colour from a reference.

import { picture } from "./api.js";
import { clamp, element, hex, refs } from "./dom.js";
import { thumbnail } from "./slot.js";
import { showError } from "./toasts.js";
import { Viewer } from "./viewer.js";

const PATCH = 3;
const dialog = document.getElementById("eyedropper");
const ui = refs(dialog);
const viewer = new Viewer(ui.stage);
let shown = null;

ui.close.onclick = () => dialog.close();

export async function pickFrom(references, onPick) {
  async function show(file) {
    shown = file;
    references.forEach((each, index) => (ui.strip.children[index].ariaPressed = each === file));
    try {
      const image = await picture("GET", `uploads/${file.id}/preview`);
      if (file !== shown) return;
      viewer.open(file.width, file.height, file.name);
      viewer.draw("after", image);
    } catch (error) {
      dialog.close();
      showError(error);
    }
  }
  viewer.onClick = (place) => {
    dialog.close();
    onPick(colorAt(viewer.ui.after, place));
  };
  ui.strip.replaceChildren(
    ...references.map((file) => element("button", { onclick: () => show(file) }, thumbnail(file))),
  );
  dialog.showModal();
  await show(references.find((file) => file.id === shown?.id) ?? references[0]);
}

/** The mean of a few pixels, because a single one is mostly grain. */
function colorAt(image, place) {
  const size = [image.naturalWidth, image.naturalHeight];
  const [x, y] = size.map((length, axis) => Math.floor(clamp(place[axis] * length - 1, 0, length - PATCH)));
  const pen = new OffscreenCanvas(PATCH, PATCH).getContext("2d");
  pen.drawImage(image, -x, -y);
  const { data } = pen.getImageData(0, 0, PATCH, PATCH);
  const mean = (channel) => data.filter((_, index) => index % 4 === channel).reduce((a, b) => a + b) / PATCH ** 2;
  return hex([0, 1, 2].map(mean));
}
