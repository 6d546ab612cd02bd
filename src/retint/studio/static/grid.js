// The grid of all photos. It asks for their results one after another, those in sight first.

import { call, imageOf, oneAtATime, pause, request } from "./api.js";
import { Meter, counted, element, icon, setText, showEach } from "./dom.js";
import { removeButton, thumbnail } from "./slot.js";
import { show } from "./toasts.js";
import { arriving, remove } from "./uploads.js";
import { editsOf, filesIn, keepChange, on, sent, state } from "./workspace.js";

const TREATMENTS = { colorize: "Colorized", restore: "Restored", keep: "Left alone" };
const QUIET_MS = 1500; // how long the grid leaves the processor to the open photo after each change to it

/** The files that steer the colorizer. A saved model takes the place of the references. */
export const steering = () => String(state.slots.colorizer.length ? state.slots.colorizer : state.slots.references);

/** A tile shows the edits that the server has, not those that are still being tried. */
const keyOf = (photo) => JSON.stringify(photo.edits);

export class Grid {
  #tiles = new Map();
  /** For each photo's id: { key, steering, treatment } of the result that its tile shows, or the `error`. */
  #results = new Map();
  #inSight = new Set();
  #observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) this.#inSight[isIntersecting ? "add" : "delete"](target);
  });
  #learnt = "";
  /** An error that every other photo would meet too. Nothing is asked for until it is cleared. */
  #halt = null;
  #quietFrom = 0;
  #dueCount = 0;

  constructor(ui) {
    Object.assign(this, { ui, meter: new Meter(ui.working) });
    ui.retry.onclick = () => this.#retry();
    on("change", () => this.#update());
    on("poll", () => (this.#halt?.offline ? this.#retry() : this.#showProgress()));
    this.#update();
  }

  giveWay() {
    this.#quietFrom = performance.now() + QUIET_MS;
  }

  /** The treatment that a photo gets, or undefined while that is not known. */
  treatmentOf(photo) {
    return editsOf(photo).treatment ?? this.#results.get(photo.id)?.treatment;
  }

  focus(id) {
    this.#tiles.get(id)?.firstChild.focus();
  }

  #isDue(photo) {
    const result = this.#results.get(photo.id);
    const isSteered = result?.error || result?.treatment === "colorize";
    return result?.key !== keyOf(photo) || (isSteered && result.steering !== steering());
  }

  #update() {
    if (this.#halt && this.#halt.steering !== steering()) this.#halt = null;
    this.#show();
    this.#work();
  }

  #retry() {
    this.#halt = null;
    for (const [id, { error }] of this.#results) if (error) this.#results.delete(id);
    this.#update();
  }

  #work = oneAtATime(async () => {
    for (;;) {
      while (performance.now() < this.#quietFrom) await pause(QUIET_MS / 3);
      await sent();
      if (this.#halt || arriving("references")) return;
      const due = filesIn("photos").filter((photo) => this.#isDue(photo));
      const photo = due.find(({ id }) => this.#inSight.has(this.#tiles.get(id))) ?? due[0];
      if (steering() && steering() !== this.#learnt) await this.#learn();
      else if (photo) await this.#fetch(photo);
      else return;
      this.#show();
    }
  });

  async #learn() {
    const wanted = steering();
    try {
      show("notice", ...(await call("POST", "photos/steering")).notices);
      this.#learnt = wanted;
    } catch (error) {
      if (wanted === steering()) this.#halt = Object.assign(error, { steering: wanted });
    }
  }

  async #fetch(photo) {
    const result = { key: keyOf(photo), steering: steering() };
    try {
      const response = await request("GET", `photos/${photo.id}/tile`);
      const image = Object.assign(await imageOf(response), { className: "result", alt: "", draggable: false });
      this.#tiles.get(photo.id)?.querySelector(".result").replaceWith(image);
      result.treatment = response.headers.get("retint-treatment");
    } catch (error) {
      result.error = error;
      if (error.offline || error.missing) this.#halt = Object.assign(error, { steering: result.steering });
    }
    this.#results.set(photo.id, result);
  }

  #show() {
    const { ui } = this;
    const photos = filesIn("photos");
    showEach(ui.grid, this.#tiles, photos, (photo) => this.#tile(photo));
    for (const photo of photos) this.#showTile(photo);
    const counts = Object.groupBy(photos, (photo) => this.treatmentOf(photo));
    const parts = Object.entries(TREATMENTS)
      .filter(([treatment]) => counts[treatment])
      .map(([treatment, label]) => `${counts[treatment].length} ${label.toLowerCase()}`);
    setText(ui.count, counted(photos.length, "photo"));
    setText(ui.summary, parts.join(" · "));
    const error = this.#halt ?? photos.map(({ id }) => this.#results.get(id)?.error).find(Boolean);
    ui.trouble.hidden = !error || Boolean(error.offline);
    setText(ui.troubleText, error?.message ?? "");
    this.#dueCount = photos.filter((photo) => this.#isDue(photo)).length;
    this.#showProgress();
  }

  #showProgress() {
    const total = state.slots.photos.length;
    const own = this.#dueCount &&
      !this.#halt && { task: "Finding the colours", done: total - this.#dueCount, total, unit: "photos" };
    const slow = state.progress.grid?.total > 1 && state.progress.grid;
    const progress = arriving("photos") ?? (slow || own);
    this.ui.working.hidden = !progress;
    this.ui.summary.hidden = Boolean(progress);
    this.ui.grid.ariaBusy = Boolean(progress);
    if (progress) this.meter.show(progress);
  }

  #showTile(photo) {
    const tile = this.#tiles.get(photo.id);
    const failed = Boolean(this.#results.get(photo.id)?.error);
    const look = [this.treatmentOf(photo) ?? "", this.#isDue(photo), failed, editsOf(photo).marks.length];
    if (tile.look === String(look)) return;
    const [treatment, isDue, , marks] = look;
    const select = tile.querySelector("select");
    tile.look = String(look);
    tile.dataset.state = isDue ? "waiting" : failed ? "failed" : "ready";
    select.options[0].text = failed ? "Did not work" : "Waiting";
    select.value = treatment;
    const badge = tile.querySelector(".edited");
    badge.hidden = !marks;
    badge.lastChild.textContent = marks;
  }

  #tile(photo) {
    const path = photo.folder ? `${photo.folder}/${photo.name}` : photo.name;
    const badges = [
      element("span", { class: "badge edited", title: "Hints and recoloured objects" }, icon("brush"), element("span")),
      photo.kind === "video" ? element("span", { class: "badge video" }, icon("play"), "Video") : "",
    ];
    const face = element("a", { href: `#photos/${photo.id}`, title: path, draggable: false });
    face.append(thumbnail(photo), element("span", { class: "result" }), ...badges);
    const select = treatmentMenu(`Treatment of ${photo.name}`, () => photo);
    const name = element("span", { class: "name", title: path }, photo.name);
    const tile = element(
      "li",
      {},
      face,
      name,
      select,
      removeButton(photo, () => remove([photo])),
    );
    this.#observer.observe(tile);
    return tile;
  }
}

/** A menu that chooses the treatment of `photo()`. */
export function treatmentMenu(label, photo) {
  const options = Object.entries(TREATMENTS).map(([value, text]) => element("option", { value }, text));
  const onchange = ({ target }) => keepChange([photo()], { settings: { treatment: target.value } });
  const unknown = element("option", { value: "", hidden: "", disabled: "" }, "Waiting");
  return element("select", { "aria-label": label, onchange }, unknown, ...options);
}
