// Shows the tab that the address names. Each starts on its first visit.

import { Match } from "./match.js";
import { Photos, openPhoto } from "./photos.js";
import { Print } from "./print.js";
import { askAboutUndecided } from "./questions.js";
import { show } from "./toasts.js";
import { announce, on, state } from "./workspace.js";

const TABS = { "#photos": Photos, "#match": Match, "#print": Print };
const UNSAVED = "Your hints cannot be written to Retint's data folder, so they last only until the studio ends.";
const narrow = matchMedia("(max-width: 860px)");
const started = {};

function showTab() {
  const [named] = location.hash.split("/");
  const chosen = named in TABS ? named : "#photos";
  for (const link of document.querySelectorAll("nav a")) {
    const tab = document.querySelector(`${link.hash}-tab`);
    tab.hidden = link.hash !== chosen;
    link.ariaCurrent = tab.hidden ? null : "page";
    if (!tab.hidden) started[chosen] ??= new TABS[chosen](tab);
  }
  announce();
}

/** A narrow window shows the inputs last. They are moved, since the Tab key does not follow an order set in CSS. */
function arrangePanels() {
  for (const inputs of document.querySelectorAll(".inputs")) {
    inputs.parentElement[narrow.matches ? "append" : "prepend"](inputs);
  }
}

let hasWarned = false;
on("change", () => {
  if (state.unsaved && !hasWarned) show("error", UNSAVED);
  hasWarned = state.unsaved;
});
narrow.onchange = arrangePanels;
addEventListener("hashchange", showTab);
arrangePanels();
showTab();
askAboutUndecided(openPhoto);
