// Buttons that have the server write a file, and then hand it to the browser.

import { call } from "./api.js";
import { Messages, element } from "./dom.js";

/** Wire each button in `section` whose data-download names a route of the flow. */
export function offerDownloads(section, flow, recipe, messages = new Messages(section)) {
  for (const button of section.querySelectorAll("[data-download]")) {
    button.onclick = async () => {
      if (button.ariaBusy === "true") return;
      button.ariaBusy = true;
      messages.clear();
      try {
        const file = await call("POST", `${flow}/${button.dataset.download}`, recipe());
        element("a", { href: `downloads/${file.id}`, download: file.name }).click();
        messages.show("notice", file.notices);
      } catch (error) {
        messages.add("error", error.message);
      }
      button.ariaBusy = false;
    };
  }
  return messages;
}
