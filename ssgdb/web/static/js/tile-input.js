// What the mouse and the keyboard do to a tile. One set of listeners serves every tile on the page.

import { addExamples, examplesOf, exportEntries, findSimilar, groupEntries } from "./actions.js";
import { play, showGraph, similarEntries } from "./actions.js";
import { NO_QUERY, search } from "./address.js";
import { drawBox } from "./box.js";
import { arrowKeys, el, handleKey, iconButton } from "./dom.js";
import { startDrag } from "./drag.js";
import { emit } from "./events.js";
import { clamp } from "./format.js";
import { removeFromGroup } from "./groups.js";
import { toggleMarks } from "./marks.js";
import { openMenu } from "./menu.js";
import { entriesOn, select, selected, spending, withSelection } from "./selection.js";

const tileOf = (event) => event.target.closest?.(".tile");
let anchor = null;

/** By key. A pick may bring its own `open`, which is then what a click does. */
function actionsOf(tile) {
  const { pick } = tile;
  const picks = withSelection(pick);
  const remove = pick.group && spending(picks, () => removeFromGroup(pick.group, picks));
  const findObject = (example) => search({ ...NO_QUERY, like: [example] });
  return {
    Enter: () => (pick.open ?? play)(pick),
    p: () => play(pick),
    r: spending(picks, () => toggleMarks(picks, true)),
    x: spending(picks, () => toggleMarks(picks, false)),
    e: spending(picks, () => addExamples(examplesOf(picks))),
    b: () => drawBox(examplesOf([pick])[0], findObject),
    s: spending(picks, () => findSimilar(picks)),
    g: () => openMenu(tile, entriesOn(picks, groupEntries)),
    n: () => showGraph(pick),
    m: () => showMenu(tile),
    Delete: remove,
    Backspace: remove,
  };
}

function showMenu(tile) {
  const actions = actionsOf(tile);
  const picks = withSelection(tile.pick);
  const entry = (label, key) => ({ label, key, act: actions[key] });
  const further = (label, entries) => ({ label, act: () => openMenu(tile, entries) });
  tile.focus();
  openMenu(tile, [
    picks.length > 1 && `${picks.length} selected shots`,
    entry("Play", "p"),
    entry("Relevant", "r"),
    entry("Not relevant", "x"),
    null,
    entry("Find similar", "s"),
    further("Find similar by…", entriesOn(picks, similarEntries)),
    entry("Find an object in it…", "b"),
    entry("Add to the query", "e"),
    entry("Show its graph", "n"),
    null,
    entry("Add to group…", "g"),
    Boolean(tile.pick.group) && entry("Remove from this group", "Delete"),
    further("Export…", exportEntries(picks, picks.length === 1 && tile.pick.shot.name)),
  ]);
}

/** Made only when a tile is first pointed at, which keeps a thousand tiles light. */
function addButtons(tile) {
  if (tile.querySelector(".buttons")) return;
  const small = (name, symbol, label, act) => iconButton(symbol, label, act, { tabIndex: -1, name });
  const byKey = (key) => () => actionsOf(tile)[key]();
  tile.firstChild.append(
    small("select", "check", "Select (Space)", (event) => toggle(tile, event.shiftKey)),
    el(
      "div.buttons",
      small("relevant", "check", "Relevant (R)", byKey("r")),
      small("irrelevant", "close", "Not relevant (X)", byKey("x")),
      small("similar", "search", "Find similar (S)", byKey("s")),
      small("more", "more", "More (M)", byKey("m")),
    ),
  );
}

function toggle(tile, asRange) {
  const tiles = [...tile.parentNode.children];
  const ends = [tiles.indexOf(anchor), tiles.indexOf(tile)].sort((a, b) => a - b);
  if (asRange && ends[0] >= 0)
    select(
      tiles.slice(ends[0], ends[1] + 1).map((each) => each.pick),
      true,
    );
  else select([tile.pick], !selected.has(tile.pick.shot.name));
  anchor = tile;
}

/** Up and down lead from one row of shots to the next in the same view. */
function inNextRow(tile, down) {
  const stops = [...(tile.closest(".view")?.querySelectorAll(".tile[tabindex='0']") ?? [])];
  return stops[stops.indexOf(tile) + down];
}

function onKey(event, tile) {
  const tiles = [...tile.parentNode.children];
  if (event.key === "a" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    return select(tile.parentNode.picks ?? tiles.map((each) => each.pick), true);
  }
  const step = (across, down) => {
    const columns = tiles.findIndex((each) => each.offsetTop > tiles[0].offsetTop);
    const next =
      down && columns < 0
        ? (inNextRow(tile, down) ?? tile)
        : tiles[clamp(tiles.indexOf(tile) + across + down * columns, 0, tiles.length - 1)];
    if (event.shiftKey) select([tile.pick, next.pick], true);
    next.focus({ preventScroll: true });
    next.scrollIntoView({ block: "nearest", inline: "nearest" });
  };
  handleKey(event, {
    ...actionsOf(tile),
    ...arrowKeys(step),
    Home: () => tiles[0].focus(),
    End: () => tiles.at(-1).focus(),
    " ": () => toggle(tile, event.shiftKey),
  });
}

function onClick(event, tile) {
  if (event.target.closest("button")) return;
  if (event.shiftKey || event.ctrlKey || event.metaKey || selected.size) toggle(tile, event.shiftKey);
  else actionsOf(tile).Enter();
}

function onFocus(_, tile) {
  for (const other of tile.parentNode.querySelectorAll(".tile[tabindex='0']")) other.tabIndex = -1;
  tile.tabIndex = 0;
  emit("pointed", tile);
}

function onHover(_, tile) {
  addButtons(tile);
  emit("pointed", tile);
}

/** Keys then act on the shot pointed at. The focus is never taken from a field, a menu or the player. */
function onMove(event, tile) {
  const isFree = document.activeElement.matches("body, .tile, .canvas") && !tile.closest("dialog");
  if (isFree && !event.buttons) tile.focus({ preventScroll: true });
}

function onContextMenu(event, tile) {
  event.preventDefault();
  // Some systems ask on the press; the release that follows would close the menu again.
  if (event.buttons) addEventListener("pointerup", () => setTimeout(showMenu, 0, tile), { once: true });
  else showMenu(tile);
}

export function listenToTiles() {
  const listeners = {
    keydown: onKey,
    click: onClick,
    focusin: onFocus,
    pointerover: onHover,
    pointermove: onMove,
    pointerout: (event, tile) => tile.contains(event.relatedTarget) || emit("pointed", null),
    contextmenu: onContextMenu,
    dragstart: (event, tile) => startDrag(event, withSelection(tile.pick)),
  };
  for (const [name, listener] of Object.entries(listeners)) {
    document.addEventListener(name, (event) => tileOf(event)?.isConnected && listener(event, tileOf(event)));
  }
}
