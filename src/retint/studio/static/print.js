// The Print tab.

import { picture } from "./api.js";
import { refs } from "./dom.js";
import { offerDownloads } from "./downloads.js";
import { acceptDrops } from "./dropping.js";
import { Slot } from "./slot.js";
import { Stage } from "./stage.js";
import { keepWork, work } from "./work.js";

const MOST_MISFIT = 2;
const START = [
  "Get truer colours from your printer",
  "Print this chart, scan the print, and drop the scan here. Retint learns what your printer does to colours, and undoes it.",
];
const LOADED = [
  "Your correction is loaded",
  "Add a photo under “Correct a photo”, and download the copy to print.",
];

export class Print {
  constructor(root) {
    const ui = (this.ui = refs(root));
    const state = (this.state = work.print ??= { scan: {}, model: {}, photo: {}, intent: "relative" });
    const slot = (role, label, kind) =>
      new Slot(ui[role], state[role], { label, kind, single: true, onChange: () => this.refresh() });
    this.scan = slot("scan", "Choose the scan");
    this.model = slot("model", "Load a saved correction", "map");
    this.photo = slot("photo", "Choose a photo");
    this.stage = new Stage(ui.stage, "print", [this.scan], ui.tools);
    for (const section of [ui.charting, ui.saving]) offerDownloads(section, "print", () => this.recipe);
    offerDownloads(ui.starting, "print", () => this.recipe, this.stage.messages);
    acceptDrops(ui.stage, (files) => (this.model.current ? this.photo : this.scan).upload(files));
    ui.choose.onclick = () => this.scan.choose();
    ui.intent.querySelector(`[value=${state.intent}]`).checked = true;
    ui.intent.onchange = (event) => {
      state.intent = event.target.value;
      keepWork();
      this.refresh();
    };
    this.refresh();
  }

  get inputs() {
    return { scan: this.scan.current?.id, model: this.model.current?.id, intent: this.state.intent };
  }

  get recipe() {
    return { ...this.inputs, photo: this.photo.current?.id };
  }

  refresh() {
    const { ui, inputs } = this;
    const loaded = Boolean(inputs.model);
    const job = {
      inputs,
      file: this.scan.current,
      task: "Measuring the print",
      load: (answer) => this.#load(answer),
    };
    this.stage.run(inputs.scan && !loaded ? job : null);
    ui.tools.disabled = !(loaded || this.stage.ready);
    [ui.title.textContent, ui.advice.textContent] = loaded ? LOADED : START;
    for (const node of [ui.charting, ui.scan, ui.starting, ui.result, ui.saveReport]) node.hidden = loaded;
    ui.photo.querySelector(".step").hidden = loaded;
    ui.savePhoto.hidden = !this.photo.current;
    ui.saveCorrection.classList.toggle("primary", !this.photo.current);
    if (!this.stage.ready) ui.before.textContent = ui.expected.textContent = "–";
  }

  async #load({ facts }) {
    const report = await picture("print/preview", this.inputs);
    return () => {
      const { viewer, messages } = this.stage;
      viewer.open(report.naturalWidth, report.naturalHeight, `Report on ${this.scan.current.name}`);
      viewer.draw("after", report);
      this.ui.before.textContent = facts.delta_e_before.toFixed(1);
      this.ui.expected.textContent = facts.delta_e_expected.toFixed(1);
      if (facts.delta_e_misfit > MOST_MISFIT) {
        messages.add(
          "notice",
          "This scan is uneven, so the correction is rough. Look for glare or creases, and scan again.",
        );
      }
    };
  }
}
