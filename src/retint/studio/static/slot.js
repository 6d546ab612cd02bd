// A place for files: it uploads them, shows them, and says what is wrong with them.

import { call } from "./api.js";
import { Messages, element, icon } from "./dom.js";
import { acceptDrops } from "./dropping.js";
import { keepWork, mostBytes, suffixes } from "./work.js";

const ACCEPTED = {
  picture: suffixes.join(),
  colorizer: ".retint",
  map: ".retint,.cube,.png,.tif,.tiff,.icc,.icm",
};

export class Slot {
  #tiles = new Map();

  /** `state` is the part of the work that it keeps: { files, selected }. */
  constructor(section, state, { label, kind = "picture", single = false, selectable = false, onChange }) {
    Object.assign(this, { state, label, kind, single, selectable, onChange });
    state.files ??= [];
    this.input = element("input", { type: "file", accept: ACCEPTED[kind], hidden: "" });
    this.input.multiple = !single;
    this.input.onchange = () => {
      this.upload([...this.input.files]);
      this.input.value = "";
    };
    this.list = element("ul", { class: single ? "tiles single" : "tiles" });
    this.text = element("span");
    const isPicture = kind === "picture";
    const attributes = { class: isPicture ? "drop" : "", onclick: () => this.choose() };
    this.button = element("button", attributes, icon(isPicture ? "add" : "model"), this.text);
    this.clear = element(
      "button",
      { class: "quiet clear", onclick: () => this.remove([...this.files]) },
      "Remove all",
    );
    section.append(this.clear, this.list, this.button, this.input);
    this.messages = new Messages(section);
    acceptDrops(section, (files) => this.upload(files));
    this.#show();
  }

  get files() {
    return this.state.files;
  }

  get current() {
    return this.files.find((file) => file.id === this.state.selected) ?? this.files[0];
  }

  choose() {
    this.input.click();
  }

  async upload(files) {
    this.messages.clear();
    if (!files.length) return this.messages.add("error", "No pictures were found there.");
    if (this.single && files.length > 1)
      return this.messages.add("error", "Only one file goes here. Choose one.");
    const added = [];
    this.button.ariaBusy = true;
    for (const [index, file] of files.entries()) {
      this.text.textContent = files.length > 1 ? `Reading ${index + 1} of ${files.length}` : "Reading";
      try {
        if (file.size > mostBytes) {
          throw new Error(
            `${file.name}: over the studio's limit of ${mostBytes / 1e9} GB. Use the command line.`,
          );
        }
        added.push(
          await call("POST", `uploads/${this.kind}?${new URLSearchParams({ name: file.name })}`, file),
        );
      } catch (error) {
        this.messages.add("error", error.message);
      }
    }
    this.button.ariaBusy = false;
    if (added.length) this.add(added);
    else this.#show();
  }

  add(uploads) {
    if (this.single) this.files.splice(0).forEach(discard);
    this.files.push(...uploads);
    this.#select(uploads[0]);
  }

  remove(files) {
    const hinted = files.filter((file) => file.strokes?.length).map((file) => file.name);
    if (hinted.length && !confirm(`The hints on ${hinted.join(", ")} will be lost. Remove anyway?`)) return;
    this.state.files = this.files.filter((file) => !files.includes(file));
    files.forEach(discard);
    this.messages.clear();
    this.#select(this.current);
    this.button.focus();
  }

  #select(file) {
    this.state.selected = file?.id;
    this.#show();
    keepWork();
    this.onChange();
  }

  #show() {
    this.clear.hidden = this.files.length < 2;
    this.text.textContent = this.single && this.current ? "Choose another" : this.label;
    for (const [file, tile] of this.#tiles) {
      if (!this.files.includes(file) && this.#tiles.delete(file)) tile.remove();
    }
    for (const file of this.files) {
      if (!this.#tiles.has(file)) this.#tiles.set(file, this.list.appendChild(this.#tile(file)));
      if (this.selectable) this.#tiles.get(file).firstChild.ariaPressed = file === this.current;
    }
  }

  #tile(file) {
    const name = element("span", { class: "name" }, file.name);
    const removing = {
      class: "remove",
      "aria-label": `Remove ${file.name}`,
      onclick: () => this.remove([file]),
    };
    const remove = element("button", removing, icon("close"));
    if (this.kind !== "picture")
      return element("li", { class: "file", title: file.name }, icon("model"), name, remove);
    const image = thumbnail(file, this.single ? "preview" : "thumbnail");
    const face = this.selectable
      ? element("button", { class: "face", onclick: () => this.#select(file) }, image)
      : element("div", { class: "face" }, image);
    return element("li", { title: file.name }, face, this.single ? name : "", remove);
  }
}

export const thumbnail = (file, size = "thumbnail") =>
  element("img", { loading: "lazy", src: `uploads/${file.id}/${size}`, alt: file.name, draggable: false });

const discard = (file) => call("DELETE", `uploads/${file.id}`).catch(() => {});
