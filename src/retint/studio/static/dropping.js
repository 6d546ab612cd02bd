// Taking files and whole folders by drag and drop.

import { suffixes } from "./work.js";

export function acceptDrops(node, take) {
  const highlight = (on) => node.classList.toggle("dropping", on);
  node.addEventListener("dragover", (event) => {
    if (event.dataTransfer.types.includes("Files") && !node.closest(":disabled")) highlight(true);
  });
  node.addEventListener("dragleave", () => highlight(false));
  node.addEventListener("drop", async (event) => {
    highlight(false);
    if (node.closest(":disabled")) return;
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    if (!items.length) return;
    const found = items.map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? picturesIn(entry) : item.getAsFile();
    });
    take((await Promise.all(found)).flat());
  });
}

async function picturesIn(folder) {
  const reader = folder.createReader();
  const entries = [];
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length;) {
    entries.push(...batch);
  }
  const files = [];
  for (const entry of entries.sort((a, b) => a.name.localeCompare(b.name))) {
    if (entry.name.startsWith(".")) continue;
    if (entry.isDirectory) files.push(...(await picturesIn(entry)));
    else if (suffixes.some((suffix) => entry.name.toLowerCase().endsWith(suffix))) {
      files.push(await new Promise((...ends) => entry.file(...ends)));
    }
  }
  return files;
}

// Left to itself, the browser would leave the page to show a dropped file.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
