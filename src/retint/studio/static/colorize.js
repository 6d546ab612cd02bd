// The Colorize tab.

import { call } from "./api.js";
import { percent, showSlider } from "./dom.js";
import { pickFrom } from "./eyedropper.js";
import { Hints } from "./hints.js";
import { drawDoubt } from "./overlays.js";
import { PhotoFlow } from "./photo-flow.js";
import { keepWork } from "./work.js";

const WORDS = {
  photos: "Add photos",
  references: "Add references",
  model: "Load a saved model",
  task: "Learning from the references",
  noPhoto: [
    "Bring colour to an old photo",
    "Drop a black-and-white photo here. Retint learns its colours from your own photos of similar scenes.",
    "Choose photos",
  ],
  noReference: [
    "Now add some references",
    "Drop colour photos here that show the same kinds of things: such people, places and light. A folder works too.",
    "Choose references",
  ],
};

export class Colorize extends PhotoFlow {
  constructor(root) {
    super(root, "colorize", WORDS, { modelKind: "colorizer", singleReference: false });
    const { ui, viewer } = this;
    this.hints = new Hints(ui, viewer, {
      onChange: () => this.update(),
      suggest: ([across, down]) =>
        call("POST", `colorize/suggestions?across=${across}&down=${down}`, this.inputs),
    });
    ui.dropper.onclick = () => pickFrom(this.references.files, (color) => this.hints.choose(color));
    ui.showDoubt.onchange = () => (viewer.ui.overlay.hidden = !ui.showDoubt.checked);
    ui.saturation.onchange = keepWork;
    ui.saturation.oninput = () => {
      showSlider(ui.saturation, (this.photo.saturation = ui.saturation.valueAsNumber));
      this.update();
    };
    showSlider(ui.saturation, 1);
    this.refresh();
  }

  get inputs() {
    const model = this.model.current?.id;
    const references = model ? [] : this.references.files.map((file) => file.id);
    return { photo: this.photo?.id, recolor: this.photo?.recolor, references, model };
  }

  get settings() {
    return { strokes: this.photo.strokes ?? [], saturation: this.photo.saturation ?? 1 };
  }

  clearResult() {
    this.ui.unsure.textContent = "";
    this.ui.suggested.hidden = true;
  }

  showResult({ doubt, unsure }) {
    const { ui, viewer } = this;
    showSlider(ui.saturation, this.settings.saturation);
    drawDoubt(viewer.ui.overlay, doubt);
    viewer.ui.overlay.hidden = !ui.showDoubt.checked;
    const advice = unsure < 0.01 ? "" : " Hints or more references help there.";
    ui.unsure.textContent = `It is unsure of ${advice ? percent(unsure) : "under 1%"} of this photo.${advice}`;
    ui.dropper.disabled = !this.references.current;
    this.hints.open(this.photo);
  }
}
