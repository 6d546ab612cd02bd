// The Print tab.

import { call, picture, query } from "./api.js";
import { element, refs, setText } from "./dom.js";
import { offerDownloads } from "./downloads.js";
import { acceptDrops } from "./dropping.js";
import { Slot } from "./slot.js";
import { Stage } from "./stage.js";
import { announce, on } from "./workspace.js";

const GRADES = {
  good: "Good correction",
  rough: "Rough correction",
  poor: "Poor correction",
  unneeded: "No correction needed",
};
const INTENTS = {
  relative: "Every colour that the printer can make is exact. The darkest shadows may merge.",
  perceptual: "All tones are squeezed a little, so that shadows keep their detail.",
};
const NEXT_STEP = "Drop a photo here, and download the copy to print.";

export class Print {
  constructor(root) {
    const ui = (this.ui = refs(root));
    this.scan = new Slot(ui.scan, "scan", { label: "Choose the scan", single: true });
    this.saved = new Slot(ui.model, "correction", { label: "Load a saved correction", takes: "map", single: true });
    this.photo = new Slot(ui.photo, "print-photo", { label: "Choose a photo", single: true });
    this.stage = new Stage(ui.stage, "print", ui.tools);
    offerDownloads(root, (what) => `print/download/${what}?${this.#query}`);
    acceptDrops(root, (found) => (this.#hasCorrection ? this.photo : this.scan).upload(found));
    ui.choose.onclick = () => this.scan.choose();
    ui.printer.value = sessionStorage.printer ?? "";
    ui.printer.oninput = () => (sessionStorage.printer = ui.printer.value);
    ui.intent.onchange = (event) => {
      sessionStorage.intent = event.target.value;
      announce();
    };
    on("change", () => this.#show());
    this.#show();
  }

  get #intent() {
    return sessionStorage.intent ?? "relative";
  }

  get #query() {
    return query({ intent: this.#intent, printer: this.ui.printer.value, photo: this.photo.current?.id ?? "" });
  }

  /** Also while it is being measured: only a scan that was refused is replaced by a drop. */
  get #hasCorrection() {
    return ["ready", "busy"].includes(this.ui.stage.dataset.state);
  }

  #show() {
    const { ui } = this;
    const saved = this.saved.current;
    const source = saved ?? this.scan.current;
    this.stage.run(source ? this.#job(source, Boolean(saved)) : null);
    for (const node of [ui.charting, ui.scan, ui.rendering, ui.fresh]) node.hidden = Boolean(saved);
    ui.photo.querySelector(".step").hidden = Boolean(saved);
    ui.intent.querySelector(`[value=${this.#intent}]`).checked = true;
    setText(ui.aboutIntent, INTENTS[this.#intent]);
    ui.printer.placeholder = source?.name.replace(/(\.correction)?\.[^.]*$/, "") ?? "";
    ui.savePhoto.hidden = !this.photo.current;
    ui.saveCorrection.classList.toggle("primary", !this.photo.current);
  }

  #job(source, isSaved) {
    const intent = this.#intent;
    return {
      key: [source.id, isSaved || intent],
      file: isSaved ? null : source,
      task: isSaved ? "Reading the correction" : "Measuring the print",
      wayOut: isSaved ? null : ["Choose another scan", () => this.scan.choose()],
      prepare: () => call("POST", `print/prepare?intent=${intent}`),
      load: async (answer) => {
        const captions = answer.figures ?? [];
        const images = await Promise.all(
          captions.map((_, index) => picture("GET", `print/figures/${index}?intent=${intent}`)),
        );
        const figures = images.map((image, index) =>
          element(
            "figure",
            {},
            element("div", { tabindex: 0 }, Object.assign(image, { alt: captions[index] })),
            element("figcaption", {}, captions[index]),
          ),
        );
        return () => this.ui.report.replaceChildren(...reportOn(source, isSaved, answer), ...figures);
      },
    };
  }
}

function reportOn(source, isSaved, { verdict, intent, measurements }) {
  const loaded =
    source.kind === "correction" ? "Your correction is loaded" : "A lookup table is loaded as the correction";
  const parts = [element("h2", {}, isSaved ? loaded : `Report on ${source.name}`)];
  if (verdict) {
    const grade = element("p", { class: "grade", "data-grade": verdict.grade }, GRADES[verdict.grade] ?? verdict.grade);
    const sentences = [verdict.prints, verdict.correction, verdict.advice].map((text) => element("p", {}, text));
    parts.push(grade, element("div", { class: "verdict" }, ...sentences));
  }
  if (isSaved) parts.push(element("p", {}, [INTENTS[intent], NEXT_STEP].filter(Boolean).join(" ")));
  if (measurements) {
    const rows = Object.entries(measurements).map(([name, value]) =>
      element("div", {}, element("dt", {}, name), element("dd", {}, value)),
    );
    const about = "ΔE is the colour difference between print and original. A difference of 1 is just visible.";
    parts.push(element("h3", {}, "Measurements"), element("p", {}, about), element("dl", {}, ...rows));
  }
  return parts;
}
