// The selected shots, and the bar that acts on them.

import { exportEntries, groupEntries, similarEntries } from "./actions.js";
import { button, byId, el, fill, focusShots, iconButton } from "./dom.js";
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

/** Shots that have been acted on are no longer selected, so that the next click plays again. */
export function spending(picks, act) {
  return () => {
    select(picks, false);
    return act();
  };
}

export function entriesOn(picks, entries) {
  return entries(picks).map((entry) => (entry?.act ? { ...entry, act: spending(picks, entry.act) } : entry));
}

function drawBar() {
  const picks = [...selected.values()];
  if (!picks.length && byId("selection").contains(document.activeElement)) focusShots();
  byId("selection").hidden = !picks.length;
  fill(
    byId("selection"),
    el("strong", `${picks.length} selected`),
    menuButton("Find similar", () => entriesOn(picks, similarEntries)),
    menuButton("Add to group", () => entriesOn(picks, groupEntries)),
    button(
      "Relevant",
      spending(picks, () => toggleMarks(picks, true)),
      { symbol: "check" },
    ),
    menuButton("Export", () => exportEntries(picks)),
    iconButton("close", "Clear the selection (Esc)", clearSelection),
  );
}
