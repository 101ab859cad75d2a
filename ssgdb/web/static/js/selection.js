// The selected shots, and the bar that acts on them.

import { exportEntries, groupEntries, similarEntries } from "./actions.js";
import { button, byId, el, fill, iconButton } from "./dom.js";
import { emit } from "./events.js";
import { toggleMarks } from "./marks.js";
import { menuButton } from "./menu.js";

export const selected = new Map();

export function select(picks, chosen) {
  for (const pick of picks) {
    if (chosen) selected.set(pick.shot.name, pick);
    else selected.delete(pick.shot.name);
  }
  drawBar();
  emit("selection");
}

export const clearSelection = () => select([...selected.values()], false);

/** An action on a selected shot is meant for the whole selection. */
export function withSelection(pick) {
  return selected.has(pick.shot.name) ? [...selected.values()] : [pick];
}

function drawBar() {
  const picks = [...selected.values()];
  byId("selection").hidden = !picks.length;
  fill(
    byId("selection"),
    el("strong", `${picks.length} selected`),
    menuButton("Find similar", () => similarEntries(picks)),
    menuButton("Add to group", () => groupEntries(picks)),
    button("Relevant", () => toggleMarks(picks, true), { symbol: "check" }),
    menuButton("Export", () => exportEntries(picks)),
    iconButton("close", "Clear the selection (Esc)", clearSelection),
  );
}
