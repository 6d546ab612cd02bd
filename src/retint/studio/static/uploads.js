// Sending files to the server, and saying what became of those that did not go where they were dropped.

import { call, query } from "./api.js";
import { counted, listed } from "./dom.js";
import { clearErrors, show, showError } from "./toasts.js";
import { accepted, announce, send, state, sync } from "./workspace.js";

const KINDS = {
  colorizer: "a saved colorizer",
  look: "a saved look",
  correction: "a printer correction",
  lut: "a lookup table",
};
const HOMES = { colorizer: "photos", look: "match", correction: "print" };
// The thumbnail stores and waste bins of file systems, which the command line passes over too.
const HIDDEN = /(^|\/)(\.|(@eaDir|__MACOSX|#recycle|@Recycle|\$RECYCLE\.BIN|System Volume Information)\/)/;
const SIDECAR = /\.(db|ini|xmp|aae|thm|pp3|dop|xml|json|txt|md|csv|md5)$/i;
const HINTS_LAYER = /\.hints\.\w+$/i;

/** The drops that are on their way, each { slot, done, total, names }. */
const batches = new Set();

const idsOf = (files) => files.map((file) => file.id);

export const move = (files, slot, replace = false) =>
  send("POST", `uploads/move/${slot}?replace=${replace}`, idsOf(files));

export const remove = (files) => send("POST", "uploads/remove", idsOf(files)).catch(showError);

/** Progress for a meter while files are going to this slot, and otherwise null. */
export function arriving(slot) {
  const mine = [...batches].filter((batch) => batch.slot === slot);
  const [done, total] = ["done", "total"].map((key) => mine.reduce((sum, batch) => sum + batch[key], 0));
  return mine.length ? { task: total > 1 ? `Reading ${done + 1} of ${total}` : "Reading", done, total } : null;
}

/** Each file counts as soon as it has arrived. Resolves to those that went into `slot`. */
export async function upload(slot, found, { single = false, replace = false } = {}) {
  clearErrors();
  const wanted = withoutOtherFiles(found);
  if (single && wanted.length > 1) {
    show("error", "Only one file goes here. Choose one.");
    return [];
  }
  const batch = { slot, done: 0, total: wanted.length, names: wanted.map(({ file }) => file.name) };
  const added = [];
  batches.add(batch);
  for (const { file, folder } of wanted) {
    noteProgress();
    try {
      if (file.size > accepted.most_bytes) {
        throw new Error(
          `${file.name}: over the studio's limit of ${accepted.most_bytes / 1e9} GB. Save a smaller copy.`,
        );
      }
      const options = query({ slot, name: file.name, folder, replace: replace && !added.length });
      const answer = await call("POST", `uploads?${options}`, file);
      if (answer.slot === slot) added.push(answer);
      else if (answer.slot in HOMES) redirect(answer, slot);
    } catch (error) {
      if (error.offline) {
        show("error", notAdded(batch.names.slice(batch.done), "the studio stopped"));
        break;
      }
      showError(error);
    }
    batch.done++;
  }
  await sync().catch(showError);
  batches.delete(batch);
  noteProgress();
  return added.filter(({ id }) => state.slots[slot].includes(id));
}

/** What was chosen by name is always tried. Of a folder, only pictures and videos are, in order of their names. */
function withoutOtherFiles(found) {
  const pathOf = ({ file, folder }) => `${folder}/${file.name}`;
  const has = (suffixes, { file }) => suffixes.some((suffix) => file.name.toLowerCase().endsWith(suffix));
  const inFolders = found
    .filter((each) => each.folder && !HIDDEN.test(pathOf(each).replace(/^[^/]*/, "")) && !SIDECAR.test(each.file.name))
    .sort((a, b) => pathOf(a).localeCompare(pathOf(b), undefined, { numeric: true }));
  const {
    readable = [],
    unread = [],
    other = [],
  } = Object.groupBy(inFolders, (each) => {
    if (has([...accepted.pictures, ...accepted.videos], each)) return "readable";
    return has(accepted.unread, each) ? "unread" : "other";
  });
  const names = (files) => listed(files.map(({ file }) => file.name));
  if (unread.length) {
    show(
      "notice",
      `Left out, because Retint does not read raw files or these formats: ${names(unread)}. Save them as TIFF.`,
    );
  }
  if (other.length) show("notice", `Left out, because they are not pictures: ${names(other)}.`);
  const wanted = [...found.filter((each) => !each.folder), ...readable];
  if (!wanted.length) show("error", "No pictures were found there.");
  // A layer goes last, so that its photo is there when it arrives.
  return wanted.sort((a, b) => HINTS_LAYER.test(a.file.name) - HINTS_LAYER.test(b.file.name));
}

function redirect({ name, kind, slot }, meantFor) {
  const link = document.querySelector(`nav a[href="#${HOMES[slot]}"]`);
  const not = meantFor in HOMES ? `, not ${KINDS[meantFor]}` : "";
  show("note", `${name} is ${KINDS[kind]}${not}. It is loaded under ${link.textContent}.`);
  if (!link.ariaCurrent) location.hash = link.hash;
}

const notAdded = (names, cause) =>
  `${counted(names.length, "file")} had not been read when ${cause}: ${listed(names)}. Add them again.`;

/** A reload ends the page's access to dropped files, so their names are kept for a message. */
function noteProgress() {
  sessionStorage.unread = JSON.stringify([...batches].flatMap(({ names, done }) => names.slice(done)));
  announce();
}

const unread = JSON.parse(sessionStorage.unread ?? "[]");
if (unread.length) show("notice", notAdded(unread, "the page was reloaded"));
sessionStorage.unread = "[]";
