// Buttons that have the server write a file, the progress of that, and handing the file to the browser.

import { call } from "./api.js";
import { Meter, element } from "./dom.js";
import { Toast, show, showError } from "./toasts.js";
import { on, send, state } from "./workspace.js";

/** The downloads that this browser tab started, also before a reload. Others wait for a click. */
const own = new Set(JSON.parse(sessionStorage.downloads ?? "[]"));
const toasts = new Map();
const finished = new Set();

/** Wire each button in `section` that has a data-download. `address` makes its route of that word. */
export function offerDownloads(section, address) {
  for (const button of section.querySelectorAll("[data-download]")) {
    let previous;
    button.onclick = (event) => {
      const route = address(button.dataset.download);
      const isDoubleClick = event.detail > 1 && route === previous;
      previous = route;
      if (!isDoubleClick) start(route).catch(showError);
    };
  }
}

async function start(route) {
  own.add((await send("POST", route)).id);
  sessionStorage.downloads = JSON.stringify([...own]);
  follow();
}

function follow() {
  const open = state.downloads.filter(({ id }) => !finished.has(id));
  for (const [id, toast] of toasts) {
    if (!open.some((each) => each.id === id) && toasts.delete(id)) toast.close();
  }
  for (const download of open) {
    if (download.state !== "running" && own.has(download.id)) finish(download);
    else if (download.state !== "failed") showProgress(download);
  }
}

function showProgress(download) {
  if (!toasts.has(download.id)) {
    const onClose = () => discard(download);
    const toast = new Toast("progress", [download.name], { onClose, closeLabel: `Cancel ${download.name}` });
    toasts.set(download.id, Object.assign(toast, { meter: new Meter(toast.text) }));
  }
  const toast = toasts.get(download.id);
  if (download.state === "running") toast.meter.show(download.progress ?? { task: "Making it at full size" });
  else if (!toast.actions.children.length) {
    toast.meter.show({ task: "Ready", done: 2, total: 2 });
    toast.offer({ Save: () => finish(download) });
  }
}

function finish(download) {
  if (download.state === "failed") {
    show("error", ...download.messages);
    return discard(download);
  }
  element("a", { href: `downloads/${download.id}`, download: download.name }).click();
  show("notice", ...download.messages);
  close(download);
}

function discard(download) {
  call("DELETE", `downloads/${download.id}`).catch(showError);
  close(download);
}

function close({ id }) {
  finished.add(id);
  toasts.get(id)?.close();
}

on("poll", follow);
