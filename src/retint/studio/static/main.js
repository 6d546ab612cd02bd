// Shows the tab that the address names. Each starts on its first visit.

import { Colorize } from "./colorize.js";
import { Match } from "./match.js";
import { Print } from "./print.js";

const FLOWS = { "#colorize": Colorize, "#match": Match, "#print": Print };
const started = {};

function showTab() {
  const chosen = location.hash in FLOWS ? location.hash : "#colorize";
  for (const link of document.querySelectorAll("nav a")) {
    const tab = document.querySelector(`${link.hash}-tab`);
    tab.hidden = link.hash !== chosen;
    link.ariaCurrent = tab.hidden ? null : "page";
    if (!tab.hidden) started[chosen] ??= new FLOWS[chosen](tab);
  }
}

addEventListener("hashchange", showTab);
showTab();
