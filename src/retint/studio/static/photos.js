// The Photos tab: the grid of all photos, or one of them opened. The address says which.

import { call, picture } from "./api.js";
import { counted, percent, refs, setText } from "./dom.js";
import { offerDownloads } from "./downloads.js";
import { acceptDrops, chooseFiles } from "./dropping.js";
import { pickFrom } from "./eyedropper.js";
import { Grid, steering, treatmentMenu } from "./grid.js";
import { Hints } from "./hints.js";
import { drawDoubt } from "./overlays.js";
import { Preview } from "./preview.js";
import { askIfReferences, loadLayer } from "./questions.js";
import { Slider } from "./sliders.js";
import { SUFFIXES, Slot, offerSample } from "./slot.js";
import { Stage } from "./stage.js";
import { showError } from "./toasts.js";
import { arriving, remove, upload } from "./uploads.js";
import { editsOf, filesIn, keepChange, on, send, state } from "./workspace.js";

const LEAST_UNSURE = 0.01;

export const openPhoto = () => filesIn("photos").find((photo) => location.hash === `#photos/${photo.id}`);

export class Photos {
  /** The id of the photo that was open when the page was last drawn. */
  #opened;
  #treatment;

  constructor(root) {
    const ui = refs(root);
    Object.assign(this, { root, ui, grid: new Grid(ui) });
    this.references = new Slot(ui.references, "references", { label: "Add references" });
    this.model = new Slot(ui.model, "colorizer", { label: "Load a saved model", takes: "colorizer", single: true });
    this.stage = new Stage(ui.stage, "photos", ui.tools);
    this.preview = new Preview(this.stage, {
      settings: editsOf,
      fetch: (photo, edits, sharp) => picture("POST", `photos/${photo.id}/preview?sharp=${sharp}`, edits),
    });
    this.hints = new Hints(ui, this.preview.viewer);
    this.menu = ui.treatment.appendChild(treatmentMenu("Treatment", openPhoto));
    const slider = (input, name) =>
      new Slider(input, {
        settings: (share) => ({ [name]: share }),
        photo: openPhoto,
        photos: () => filesIn("photos"),
      });
    this.saturation = slider(ui.saturation, "saturation");
    this.strength = slider(ui.strength, "restore_strength");
    this.#wireGrid();
    this.#wireOpenPhoto();
    on("change", () => this.#show());
    this.#show();
  }

  #wireGrid() {
    const { root, ui } = this;
    const add = (found) => this.#add(found);
    acceptDrops(root, add);
    for (const button of root.querySelectorAll("[data-choose]")) {
      const options =
        button.dataset.choose === "folder" ? { folder: true } : { suffixes: SUFFIXES.media, multiple: true };
      button.onclick = () => chooseFiles(options, add);
    }
    offerSample(ui.sample, "photos");
    for (const section of [ui.toolbar, ui.model]) offerDownloads(section, (what) => `photos/download/${what}`);
    ui.removeAll.onclick = () => remove(filesIn("photos"));
    ui.forget.onclick = () => {
      const question = `Forget the hints and settings of ${counted(state.remembered, "photo")}? This cannot be undone.`;
      if (confirm(question)) send("DELETE", "edits").catch(showError);
    };
  }

  #wireOpenPhoto() {
    const { ui } = this;
    offerDownloads(ui.saving, (what) => {
      this.hints.picker.leave();
      return `photos/${openPhoto().id}/download/${what}`;
    });
    ui.previous.onclick = () => this.#turn(-1);
    ui.next.onclick = () => this.#turn(1);
    ui.dropper.onclick = () => pickFrom(this.references.files, (color) => this.hints.choose(color));
    ui.levels.onchange = () => keepChange([openPhoto()], { settings: { levels: ui.levels.checked } });
    ui.showDoubt.onchange = () => this.#show();
    ui.loadHints.onclick = () => {
      const photo = openPhoto();
      chooseFiles({ suffixes: SUFFIXES.pictures }, async (found) => {
        for (const layer of await upload("layer", found)) await loadLayer(photo, layer).catch(showError);
      });
    };
  }

  #turn(step) {
    const ids = state.slots.photos;
    location.replace(`#photos/${ids.at((ids.indexOf(openPhoto().id) + step) % ids.length)}`);
  }

  /** Colour photos that join grey ones may be meant as references, so the user is asked. */
  async #add(found) {
    const earlier = filesIn("photos");
    const added = await upload("photos", found);
    if (!added.length) return;
    if (openPhoto()) location.hash = "photos";
    const isCalledSo = found.every(({ folder }) => /\breferences?\b|\brefs?\b/i.test(folder.replaceAll("_", " ")));
    if (!isCalledSo && (added.length < 2 || !earlier.some((photo) => photo.coloring !== "color"))) return;
    if (added.every((file) => file.kind === "picture" && file.coloring === "color")) {
      const text = "The photos that you added are all in colour. Are they references, to steer the grey ones?";
      askIfReferences(added, text, "references");
    }
  }

  #show() {
    const { root, ui } = this;
    const photo = openPhoto();
    const hasFiles = ["photos", "references", "colorizer"].some((slot) => state.slots[slot].length);
    const isEmpty = !state.slots.photos.length && !arriving("photos");
    root.dataset.view = photo ? "photo" : hasFiles || !isEmpty ? "grid" : "start";
    ui.downloadAll.disabled = Boolean(arriving("photos"));
    ui.invitation.hidden = !isEmpty;
    ui.toolbar.hidden = ui.grid.hidden = isEmpty;
    ui.references.hidden = Boolean(this.model.current);
    ui.saveModel.hidden = ui.references.hidden || !this.references.current;
    ui.memory.hidden = !state.remembered;
    setText(
      ui.remembered,
      `Hints and settings of ${counted(state.remembered, "photo")} are remembered on this computer.`,
    );
    const key = photo && [photo.id, editsOf(photo).treatment, steering()];
    const waits = Boolean(arriving("references"));
    const previous = this.#opened;
    this.#opened = photo?.id;
    this.stage.run(photo ? { key, waits, file: photo, task: "Finding the colours", ...this.#steps(photo) } : null);
    if (!this.stage.ready) this.hints.close();
    if (photo) this.#showPhoto(photo);
    if (photo && !previous) {
      scrollTo(0, 0);
      ui.back.focus();
    } else if (previous && !photo) this.grid.focus(previous);
  }

  #steps(photo) {
    const prepare = () => call("POST", `photos/${photo.id}/prepare`);
    const load = async (answer) => {
      const showPreview = await this.preview.load(photo);
      return () => {
        showPreview();
        this.#showPrepared(photo, answer);
        this.#show();
      };
    };
    return { prepare, load };
  }

  #showPrepared(photo, { treatment, doubt, unsure }) {
    const { root, ui } = this;
    const { viewer } = this.preview;
    const isColorized = treatment === "colorize";
    const isVideo = photo.kind === "video";
    this.#treatment = treatment;
    for (const node of root.querySelectorAll("[data-for]")) node.hidden = node.dataset.for !== treatment;
    ui.marking.hidden = isVideo;
    ui.hintFiles.hidden = isVideo || !isColorized;
    ui.aboutVideo.hidden = !isVideo;
    setText(ui.markingTitle, isColorized ? "Hints" : "Recolour");
    setText(ui.marksLabel, isColorized ? "Show hints" : "Show dots");
    setText(ui.downloadLabel, isVideo ? "Download video" : "Download photo");
    viewer.ui.marks.replaceChildren();
    viewer.mark(null);
    if (isVideo) viewer.onDrag = null;
    else this.hints.open(photo, isColorized ? "stroke" : "recoloring");
    if (!isColorized) return;
    drawDoubt(viewer.ui.overlay, doubt);
    const advice = unsure < LEAST_UNSURE ? "" : " Hints or references help there.";
    setText(ui.unsure, `It is unsure of ${advice ? percent(unsure) : "under 1%"} of this photo.${advice}`);
  }

  #showPhoto(photo) {
    const { ui, stage } = this;
    const edits = editsOf(photo);
    const ids = state.slots.photos;
    this.grid.giveWay();
    setText(ui.position, `${ids.indexOf(photo.id) + 1} of ${ids.length}`);
    ui.previous.disabled = ui.next.disabled = ids.length < 2;
    this.menu.value = (stage.ready ? this.#treatment : this.grid.treatmentOf(photo)) ?? "";
    this.saturation.show(edits.saturation);
    ui.levels.checked = edits.levels;
    this.strength.show(edits.restore_strength);
    ui.dropper.hidden = ui.references.hidden || !this.references.current;
    this.preview.viewer.ui.overlay.hidden = !(ui.showDoubt.checked && this.#treatment === "colorize");
    this.hints.show(photo);
    this.preview.update();
  }
}
