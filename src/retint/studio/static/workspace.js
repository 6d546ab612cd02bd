// The page's copy of the server's state. The server holds the truth, and the page sends it only single changes.

import { call, oneAtATime, pause } from "./api.js";
import { showError } from "./toasts.js";

const POLL_MS = { busy: 200, idle: 700 };

export const accepted = await call("GET", "accepted");
export const state = { revision: -1, slots: {}, progress: {}, downloads: [] };

const uploads = new Map();
const listeners = { change: [], poll: [] };
/** Changes to photos' edits that the server's state does not show yet, oldest first. */
const pending = [];
/** A change that is shown but not kept, such as a stroke that is still being drawn. */
let trial = null;
let queue = Promise.resolve();

/** "change" follows each change to files or edits, and "poll" each answer, which has progress and downloads. */
export const on = (event, listener) => listeners[event].push(listener);
export const announce = (event = "change") => listeners[event].forEach((listener) => listener());

export const filesIn = (slot) => state.slots[slot].map((id) => uploads.get(id));

export const sync = oneAtATime(async () => {
  const { workspace, progress, downloads } = await call("GET", `state?since=${state.revision}`);
  Object.assign(state, { progress, downloads });
  if (workspace) {
    const { uploads: changed, ...rest } = workspace;
    for (const upload of changed) uploads.set(upload.id, upload);
    Object.assign(state, rest);
    announce();
  }
  announce("poll");
});

/** Send a request after all earlier ones, so that a download sees the hint that was given just before it. */
export async function send(method, path, body, { retry = false } = {}) {
  async function attempt() {
    try {
      return await call(method, path, body);
    } catch (error) {
      if (!(retry && error.offline)) throw error;
      return pause(POLL_MS.idle).then(attempt);
    }
  }
  const answer = queue.then(attempt);
  queue = answer.catch(() => {});
  return answer.finally(() => sync().catch(() => {}));
}

/** Resolves once the server has answered all that was sent so far. */
export const sent = () => queue;

export function editsOf(photo) {
  const changes = [...pending, trial].filter((each) => each?.ids.has(photo.id));
  return changes.reduce((edits, { change }) => changed(edits, change), uploads.get(photo.id).edits);
}

/** Show a change ({ settings, put, remove }) without keeping it. Null takes it back. */
export function tryChange(photo, change) {
  trial = change && { ids: new Set([photo.id]), change };
  announce();
}

/** Keep a change to these photos. It shows at once, and is sent again until the server has it. */
export async function keepChange(photos, change) {
  const entry = { ids: new Set(photos.map((photo) => photo.id)), change };
  pending.push(entry);
  trial = null;
  document.body.dataset.saving = "";
  const sending = send("POST", "edits", { photos: [...entry.ids], change }, { retry: true });
  announce();
  await sending.catch(showError);
  pending.splice(pending.indexOf(entry), 1);
  if (!pending.length) delete document.body.dataset.saving;
  announce();
}

function changed(edits, { settings, put = [], remove = [] }) {
  const marks = new Map([...edits.marks, ...put].map((mark) => [mark.id, mark]));
  return { ...edits, ...settings, marks: [...marks.values()].filter((mark) => !remove.includes(mark.id)) };
}

async function poll() {
  for (;;) {
    const isBusy = state.downloads.length || Object.keys(state.progress).length;
    await pause(isBusy ? POLL_MS.busy : POLL_MS.idle);
    await sync().catch((error) => error.offline || reportError(error));
  }
}

addEventListener("beforeunload", (event) => pending.length && event.preventDefault());
await sync();
poll();
