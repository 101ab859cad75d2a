// The list of keys.

import { openDialog } from "./dialog.js";
import { el } from "./dom.js";

const KEYS = {
  Anywhere: [
    ["/", "Type a search; ↓ goes on to the results"],
    ["1 2 3", "Search, Collection, Topics"],
    ["J", "Jump to the shots in this view"],
    ["W", "Jump to the workspace"],
    ["Ctrl+V", "Search with a copied picture"],
    ["Ctrl+Z", "Undo"],
    ["Esc", "Close, or clear the selection"],
  ],
  "On a shot": [
    ["← ↑ ↓ →", "Move; with Shift, select"],
    ["Enter", "Play"],
    ["Space", "Select; Ctrl+A selects all"],
    ["R X", "Relevant, not relevant"],
    ["S E", "Find similar, add to the query"],
    ["B", "Draw a box to find an object"],
    ["G", "Add to a group"],
    ["N", "Show its neighbours in the graphs"],
    ["M", "Menu, with all of these and more"],
  ],
  "In the player": [
    ["Space", "Play or pause"],
    ["← →", "Five seconds back or on"],
    ["↑ ↓", "Previous or next shot"],
    ["R G B N", "As on a shot"],
    ["F", "Full screen"],
  ],
  "In the workspace": [
    ["Tab", "From group to group"],
    ["← ↑ ↓ →", "Move the canvas, or the group"],
    ["+ − 0", "Zoom in, zoom out, show all"],
    ["Delete", "Remove the shot, or the group"],
  ],
};

export function showHelp() {
  const row = ([keys, what]) => [
    el(
      "dt",
      keys.split(" ").map((key) => el("kbd", key)),
    ),
    el("dd", what),
  ];
  const part = ([title, rows]) => el("section", el("h3", title), el("dl", rows.map(row)));
  openDialog("help", "Keys", el("div.keys", Object.entries(KEYS).map(part)));
}
