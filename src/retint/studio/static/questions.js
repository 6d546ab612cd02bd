// Asking what a file is for when it could be either of two things. It waits on the server, so a reload asks again.

import { Toast, show, showError } from "./toasts.js";
import { move, remove } from "./uploads.js";
import { filesIn, on, send } from "./workspace.js";

const asked = new Map();
const answered = new Set();

export async function loadLayer(photo, layer) {
  await send("POST", `photos/${photo.id}/layer/${layer.id}`);
  show("note", `The strokes of ${layer.name} are now hints on ${photo.name}.`);
}

/** `openPhoto` gives the photo that the user is working on, if any. */
export function askAboutUndecided(openPhoto) {
  function ask() {
    const waiting = filesIn("undecided").filter((file) => !answered.has(file.id));
    for (const [id, { toast }] of asked) {
      if (!waiting.some((file) => file.id === id) && asked.delete(id)) toast.close();
    }
    for (const file of waiting) {
      const once = (action) => () => {
        answered.add(file.id);
        action().catch((error) => {
          showError(error);
          answered.delete(file.id);
        });
        ask();
      };
      const owner = file.kind === "layer-like" && !document.hidden && photoNamedBy(file);
      if (owner) return once(() => loadLayer(owner, file))();
      const [text, answers] = file.kind === "layer-like" ? aboutLayer(file, openPhoto()) : aboutTable(file);
      if (asked.get(file.id)?.text === text) continue;
      asked.get(file.id)?.toast.close();
      answers["Use as a picture"] = () => move([file], file.meant_for);
      const actions = Object.fromEntries(Object.entries(answers).map(([label, action]) => [label, once(action)]));
      const options = { actions, onClose: once(() => remove([file])), closeLabel: `Leave out ${file.name}` };
      asked.set(file.id, { text, toast: new Toast("question", [text], options) });
    }
  }
  on("change", ask);
  ask();
}

/** The one photo that NAME.hints.png was saved for. */
function photoNamedBy(layer) {
  const stem = (file) => file.name.replace(/\.[^.]*$/, "");
  const named = filesIn("photos").filter((photo) => `${stem(photo)}.hints` === stem(layer));
  const candidates = named.length > 1 ? named.filter((photo) => photo.folder === layer.folder) : named;
  return candidates.length === 1 && candidates[0];
}

function aboutLayer(file, photo) {
  if (photo?.kind !== "picture")
    return [`${file.name} looks like a hints layer. To use it, open the photo that it belongs to.`, {}];
  return [
    `${file.name} looks like a hints layer. Is it for ${photo.name}?`,
    { "Use as hints": () => loadLayer(photo, file) },
  ];
}

function aboutTable(file) {
  const isForPrint = ["scan", "print-photo"].includes(file.meant_for);
  const use = () =>
    move([file], isForPrint ? "correction" : "look").then(() => (location.hash = isForPrint ? "print" : "match"));
  const text = `${file.name} looks like a HaldCLUT, which is a lookup table in the form of a picture.`;
  return [text, { [isForPrint ? "Use as a correction" : "Use as a look"]: use }];
}

/** Offer to move files that were added as photos. */
export function askIfReferences(files, text, slot, replace = false) {
  const actions = {
    "Use as references": () =>
      move(files, slot, replace)
        .catch(showError)
        .then(() => toast.close()),
    "Keep as photos": () => toast.close(),
  };
  const toast = new Toast("question", [text], { actions });
}
