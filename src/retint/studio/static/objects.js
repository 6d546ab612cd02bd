// The list of paired objects. Pointing at one lights it up in the photo, and its partner in the reference.

import { colored, element, percent } from "./dom.js";
import { drawSpotlight } from "./overlays.js";

const ROLES = {
  paired: "Paired",
  unpaired: "No partner, so given the overall look",
  person: "People, given the overall look",
};

export function showObjects(ui, { facts, objects = [], labels, partner_labels: partnerLabels }, overlay, reference) {
  reference?.querySelector("canvas")?.remove();
  const partnerOverlay = element("canvas", { hidden: "" });
  let pinned = null;

  function light(label) {
    overlay.hidden = label === null;
    partnerOverlay.hidden = label === null || !partnerLabels;
    if (!overlay.hidden) drawSpotlight(overlay, labels, label);
    if (!partnerOverlay.hidden) drawSpotlight(partnerOverlay, partnerLabels, label);
  }

  function pin(label) {
    light((pinned = label === pinned ? null : label));
    buttons.forEach((button, each) => (button.ariaPressed = each === pinned));
  }

  const buttons = objects.map(({ role, area, colors }, label) => {
    const share = area < 0.005 ? "<1%" : percent(area);
    const attributes = {
      title: `${ROLES[role]}: ${share} of the photo, from ${colors.before} to ${colors.after}`,
      "aria-pressed": false,
      onclick: () => pin(label),
      onmouseenter: () => light(label),
      onmouseleave: () => light(pinned),
    };
    const chips = [colors.before, colors.after].map((color) => colored(element("i"), color));
    return element("button", attributes, ...chips, element("span", {}, share));
  });
  const groups = Object.entries(ROLES).flatMap(([role, title]) => {
    const members = buttons.filter((_, label) => objects[label].role === role);
    return members.length ? [element("h3", {}, title), ...members] : [];
  });
  ui.list.replaceChildren(...groups);
  ui.pairing.textContent = pairing(facts);
  reference?.append(partnerOverlay);
  light(null);
}

function pairing(facts) {
  if (!facts) return "A saved look changes every photo in the same way, so nothing is paired.";
  if (facts.pairing === "registered") {
    const [before, after] = [facts.delta_e_before, facts.delta_e_after].map((each) => each.toFixed(1));
    return `Both show the same scene, so they were paired spot by spot. At this strength, their difference (ΔE) goes from ${before} to ${after}.`;
  }
  const basis = facts.pairing === "colors" ? "colour" : "what they show";
  return `Paired by ${basis}, each with its colour before and after. Point at one to find it in both pictures.`;
}
