// The colour picker. The browser's own cannot tell "Cancel" from "use the colour that is shown already".

import { colored, hex, refs } from "./dom.js";

const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

export class Picker {
  #callbacks = null;
  #isChanged = false;

  constructor(node) {
    const ui = refs(node);
    Object.assign(this, { node, ui });
    this.sliders = [ui.hue, ui.vividness, ui.lightness];
    for (const slider of this.sliders) {
      slider.oninput = () => {
        const [hue, vividness, lightness] = this.sliders.map((each) => each.value);
        this.#try((ui.code.value = parse(`hsl(${hue} ${vividness}% ${lightness}%)`)));
      };
    }
    ui.code.oninput = () => {
      const color = parse(ui.code.value);
      ui.use.disabled = ui.code.ariaInvalid = !color;
      if (!color) return;
      this.#setSliders(color);
      this.#try(color);
    };
    ui.code.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault(); // or the key would also press the button that gets the focus next
      ui.use.click();
    };
    ui.use.onclick = () => this.#close("onUse");
    ui.cancel.onclick = () => this.cancel();
  }

  get isOpen() {
    return Boolean(this.#callbacks);
  }

  /** `callbacks` has onTry(color) for each colour on the way, and onUse(color) or onCancel() at the end. */
  open(color, callbacks) {
    [this.#callbacks, this.#isChanged, this.node.hidden] = [callbacks, false, false];
    this.ui.code.value = color;
    this.#setSliders(color);
    this.#show(color);
    this.ui.code.focus();
    this.ui.code.select();
    this.node.scrollIntoView({ block: "nearest" });
  }

  cancel() {
    this.#close("onCancel");
  }

  /** The user goes on to something else. A colour that they have chosen and seen is not thrown away. */
  leave() {
    this.#close(this.#isChanged ? "onUse" : "onCancel");
  }

  #close(ending) {
    const callbacks = this.#callbacks;
    [this.#callbacks, this.node.hidden] = [null, true];
    callbacks?.[ending](this.color);
  }

  #try(color) {
    this.#isChanged = true;
    this.#show(color);
    this.#callbacks.onTry(color);
  }

  #show(color) {
    this.color = color;
    this.ui.use.disabled = this.ui.code.ariaInvalid = false;
    colored(this.node, color).style.setProperty("--hue", this.ui.hue.value);
  }

  #setSliders(color) {
    const [red, green, blue] = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16) / 255);
    const [high, low] = [Math.max(red, green, blue), Math.min(red, green, blue)];
    const hue = (Math.atan2(Math.sqrt(3) * (green - blue), 2 * red - green - blue) * 180) / Math.PI;
    const hsl = [(hue + 360) % 360, (100 * (high - low)) / (1 - Math.abs(high + low - 1)) || 0, 50 * (high + low)];
    this.sliders.forEach((slider, index) => (slider.value = hsl[index]));
  }
}

/** "#rrggbb" from a hex code with or without its "#", or from any CSS colour. Null for other text. */
function parse(text) {
  const color = [text.trim(), `#${text.trim()}`].find((each) => CSS.supports("color", each));
  if (!color) return null;
  pen.fillStyle = color;
  pen.fillRect(0, 0, 1, 1);
  return hex([...pen.getImageData(0, 0, 1, 1).data.slice(0, 3)]);
}
