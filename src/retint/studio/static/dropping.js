// Taking files and whole folders, by drag and drop or from a file dialog. Each becomes { file, folder }.

import { element } from "./dom.js";
import { show, showError } from "./toasts.js";

/** The innermost node that accepts drops gets them. */
export function acceptDrops(node, take) {
  const highlight = (on) => node.classList.toggle("dropping", on);
  node.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    highlight(true);
  });
  node.addEventListener("dragleave", () => highlight(false));
  node.addEventListener("drop", (event) => {
    event.preventDefault();
    event.stopPropagation();
    highlight(false);
    const found = [...event.dataTransfer.items]
      .filter((item) => item.kind === "file")
      .map((item) => {
        const entry = item.webkitGetAsEntry();
        return entry?.isDirectory ? filesBelow(entry, entry.name) : { file: item.getAsFile(), folder: "" };
      });
    if (found.length) Promise.all(found).then((each) => take(each.flat()), showError);
  });
}

/** Open the browser's dialog for files with these suffixes or, with `folder`, for a whole folder. */
export function chooseFiles({ suffixes = [], multiple = false, folder = false }, take) {
  const input = element("input", { type: "file", accept: suffixes.join(), hidden: "" });
  Object.assign(input, { multiple, webkitdirectory: folder });
  input.oncancel = () => input.remove();
  input.onchange = () => {
    const folderOf = (file) => file.webkitRelativePath.split("/").slice(0, -1).join("/");
    take([...input.files].map((file) => ({ file, folder: folderOf(file) })));
    input.remove();
  };
  document.body.appendChild(input).click();
}

async function filesBelow(directory, folder) {
  const reader = directory.createReader();
  const found = [];
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length;) {
    for (const entry of batch) {
      if (entry.isDirectory) found.push(...(await filesBelow(entry, `${folder}/${entry.name}`)));
      else {
        await new Promise((...ends) => entry.file(...ends)).then(
          (file) => found.push({ file, folder }),
          () => show("error", `${entry.name}: cannot be read. Check the file and its drive.`),
        );
      }
    }
  }
  return found;
}

// Left to itself, the browser would leave the page to show a dropped file.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
