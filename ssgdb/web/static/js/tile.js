// A shot's picture, as every view shows it. What it does when used is in tile-input.js.

import { keyframeAddress } from "./api.js";
import { el } from "./dom.js";
import { on } from "./events.js";
import { clock } from "./format.js";
import { marks } from "./marks.js";
import { selected } from "./selection.js";

let marked = new Map();

export function picture(src) {
  return src
    ? el("img", { loading: "lazy", decoding: "async", alt: "", draggable: false, src })
    : el("span.blank");
}

/** `tile.pick` is the shot with what is known of it here: its `time`, its `group`, or its rank and reason. */
export function tile(pick, { caption = false, badge = null } = {}) {
  const { shot } = pick;
  const time = clock(pick.time ?? shot.start);
  // A long name is cut short before its number, which is what tells shots apart.
  const [, stem, number] = shot.name.match(/^(.*?)(.\d*)$/su);
  const node = el(
    "div.tile",
    { pick, role: "option", tabIndex: -1, draggable: true, ariaLabel: `${shot.name} at ${time}` },
    el("div.frame", picture(keyframeAddress(shot, pick.time)), badge),
    caption && el("div.caption", el("span.stem", stem), el("span", number), el("time", time)),
  );
  paint(node);
  return node;
}

/** A list of tiles, which is one stop for the Tab key. */
export function tileList(kind, label, tiles = []) {
  const list = el(`div.tiles.${kind}`, { role: "listbox", ariaLabel: label, ariaMultiSelectable: "true" });
  setTiles(list, tiles);
  return list;
}

/** Tiles that stay are moved as little as can be, and the keyboard stays on its tile or takes the next. */
export function setTiles(list, tiles) {
  const focused = list.contains(document.activeElement) && document.activeElement.closest(".tile");
  const at = [...list.children].indexOf(focused);
  const wanted = new Set(tiles);
  for (const old of [...list.children]) if (!wanted.has(old)) old.remove();
  let next = list.firstChild;
  for (const each of tiles) {
    if (each === next) next = next.nextSibling;
    else list.insertBefore(each, next);
  }
  if (focused) (wanted.has(focused) ? focused : (tiles[at] ?? tiles.at(-1)))?.focus({ preventScroll: true });
  if (tiles.length && !tiles.some((each) => each.tabIndex === 0)) tiles[0].tabIndex = 0;
}

/** Show these picks, keeping the tiles that show the same picture already. */
export function setPicks(list, picks, options) {
  const key = (pick) => keyframeAddress(pick.shot, pick.time) ?? pick.shot.id;
  const known = new Map([...list.children].map((each) => [key(each.pick), each]));
  const tiles = picks.map((pick) => Object.assign(known.get(key(pick)) ?? tile(pick, options), { pick }));
  setTiles(list, tiles);
  return tiles;
}

function paint(node) {
  const { name } = node.pick.shot;
  const mark = marked.get(name) ?? "";
  node.ariaSelected = String(selected.has(name));
  node.dataset.mark = mark;
  node.ariaDescription = mark || null;
}

function paintAll() {
  marked = new Map(Object.entries(marks()).flatMap(([mark, names]) => names.map((name) => [name, mark])));
  document.querySelectorAll(".tile").forEach(paint);
}

for (const change of ["address", "task", "selection"]) on(change, paintAll);
