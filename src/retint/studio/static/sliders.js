// A slider for one setting of the open photo, with a button that gives all photos that setting.

import { counted, element, percent, setText } from "./dom.js";
import { show } from "./toasts.js";
import { keepChange, tryChange } from "./workspace.js";

export class Slider {
  /** `settings(share)` gives what a position changes. `photo()` is the open photo, and `photos()` all of them. */
  constructor(input, { settings, photo, photos }) {
    Object.assign(this, { input, photos });
    const change = () => ({ settings: settings(input.valueAsNumber) });
    input.oninput = () => tryChange(photo(), change());
    input.onchange = () => keepChange([photo()], change());
    this.forAll = element("button", { class: "link" }, "Use for all photos");
    this.forAll.onclick = async () => {
      const [all, share] = [photos(), input.valueAsNumber];
      await keepChange(all, change());
      show("note", `All ${counted(all.length, "photo")} are now at ${percent(share)}.`);
    };
    input.parentElement.after(this.forAll);
  }

  show(share) {
    const { input } = this;
    input.value = share;
    input.ariaValueText = percent(share);
    setText(input.previousElementSibling, percent(share));
    this.forAll.hidden = this.photos().length < 2;
  }
}
