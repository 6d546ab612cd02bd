// The Match tab.

import { showSlider } from "./dom.js";
import { showObjects } from "./objects.js";
import { PhotoFlow } from "./photo-flow.js";
import { keepWork } from "./work.js";

const WORDS = {
  photos: "Add photos",
  references: "Choose a reference",
  model: "Load a look or LUT",
  task: "Pairing the objects",
  noPhoto: [
    "Give one photo the look of another",
    "Drop a photo here. Retint pairs sky with sky and grass with grass, and moves each to the colours of your reference.",
    "Choose photos",
  ],
  noReference: [
    "Now add a reference",
    "Drop a photo here that has the colours you want.",
    "Choose a reference",
  ],
};

export class Match extends PhotoFlow {
  constructor(root) {
    super(root, "match", WORDS, { modelKind: "map", singleReference: true });
    const { strength } = this.ui;
    strength.onchange = keepWork;
    strength.oninput = () => {
      showSlider(strength, (this.photo.strength = strength.valueAsNumber));
      this.update();
    };
    showSlider(strength, 1);
    this.refresh();
  }

  get inputs() {
    const model = this.model.current?.id;
    return { photo: this.photo?.id, reference: model ? undefined : this.references.current?.id, model };
  }

  get settings() {
    return { strength: this.photo.strength ?? 1 };
  }

  clearResult() {
    this.ui.pairing.textContent = "The things that were paired will show here.";
    this.ui.list.replaceChildren();
    this.references.list.querySelector("canvas")?.remove();
  }

  showResult(answer) {
    showSlider(this.ui.strength, this.settings.strength);
    showObjects(this.ui, answer, this.viewer.ui.overlay, this.references.list.querySelector(".face"));
  }
}
