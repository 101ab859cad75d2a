// The workspace: an unbounded canvas that pans and zooms, with the groups on it.

import { get } from "./api.js";
import { arrowKeys, button, byId, el, fill, follow, handleKey, iconButton, message } from "./dom.js";
import { acceptShots } from "./drag.js";
import { on } from "./events.js";
import { clamp, count } from "./format.js";
import { groupCard } from "./group-card.js";
import { groups, newGroup, restoreGroup, titleOf } from "./groups.js";
import { openMenu } from "./menu.js";

const MARGIN = 16;
const NEW_CARD = { width: 300, height: 226 };
const plane = el("div.plane");
const empty = message(
  "Gather shots here",
  "Drag a shot onto the canvas, or press G on one, to start a group.",
);
const port = el(
  "div.canvas",
  { tabIndex: 0, role: "application", ariaLabel: "Canvas of groups" },
  plane,
  empty,
);
const cards = new Map();
const view = { x: MARGIN, y: MARGIN, zoom: 1, ...JSON.parse(localStorage.canvas ?? "{}") };

function look(changes) {
  localStorage.canvas = JSON.stringify(Object.assign(view, changes));
  plane.style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.zoom})`;
  port.style.backgroundPosition = `${view.x}px ${view.y}px`;
}

const pan = (dx, dy) => look({ x: view.x + dx, y: view.y + dy });
const onPlane = (x, y) => [(x - view.x) / view.zoom, (y - view.y) / view.zoom];

function inPort({ clientX, clientY }) {
  const { left, top } = port.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

/** The point under (x, y) stays where it is. */
function zoomBy(factor, x = port.clientWidth / 2, y = port.clientHeight / 2) {
  const zoom = clamp(view.zoom * factor, 0.1, 2);
  const [px, py] = onPlane(x, y);
  look({ zoom, x: x - px * zoom, y: y - py * zoom });
}

function areas() {
  return [...cards.values()].map(({ group, offsetWidth, offsetHeight }) => {
    const [left, top] = group.at;
    return {
      left,
      top,
      right: left + (offsetWidth || NEW_CARD.width),
      bottom: top + (offsetHeight || NEW_CARD.height),
    };
  });
}

function fit() {
  if (!cards.size) return look({ x: MARGIN, y: MARGIN, zoom: 1 });
  const all = areas();
  const [left, top] = ["left", "top"].map((side) => Math.min(...all.map((area) => area[side])));
  const [right, bottom] = ["right", "bottom"].map((side) => Math.max(...all.map((area) => area[side])));
  const [width, height] = [port.clientWidth - 2 * MARGIN, port.clientHeight - 2 * MARGIN];
  const zoom = clamp(Math.min(width / (right - left), height / (bottom - top)), 0.1, 1);
  look({ zoom, x: MARGIN - left * zoom, y: MARGIN - top * zoom });
}

/** Pan just enough to bring a node into sight. */
function reveal(node) {
  const [box, frame] = [node.getBoundingClientRect(), port.getBoundingClientRect()];
  const shift = (low, high) =>
    Math.max(frame[low] + MARGIN - box[low], Math.min(0, frame[high] - MARGIN - box[high]));
  if (frame.width) pan(shift("left", "right"), shift("top", "bottom"));
}

/** The first place, reading across the part in sight and on down, where a new card covers no other. */
function freePlace() {
  const taken = areas();
  const [left, top] = onPlane(MARGIN, MARGIN);
  const last = Math.max(left, onPlane(port.clientWidth - MARGIN, 0)[0] - NEW_CARD.width);
  const covers = (x, y) => (area) =>
    x < area.right + MARGIN &&
    x + NEW_CARD.width + MARGIN > area.left &&
    // A card grows downwards as shots are added.
    y < Math.max(area.bottom, area.top + NEW_CARD.height) + MARGIN &&
    y + NEW_CARD.height + MARGIN > area.top;
  for (let y = top; ; y += MARGIN) {
    for (let x = left; x <= last; x += MARGIN / 4) if (!taken.some(covers(x, y))) return [x, y];
  }
}

function draw() {
  for (const [id, card] of cards) {
    if (groups.has(id)) continue;
    if (card.contains(document.activeElement)) port.focus();
    card.remove();
    cards.delete(id);
  }
  for (const [id, group] of groups) {
    if (!cards.has(id)) cards.set(id, plane.appendChild(groupCard(() => view.zoom)));
    cards.get(id).show(group);
  }
  empty.hidden = groups.size > 0;
}

async function listGroups({ currentTarget }) {
  const entry = (act) => (group) => ({
    label: titleOf(group),
    note: count(group.members.length, "shot"),
    act: () => act(group),
  });
  const deleted = (await get("groups", { deleted: true })).reverse();
  const visit = ({ id }) => {
    reveal(cards.get(id));
    cards.get(id).firstChild.focus();
  };
  openMenu(currentTarget, [
    groups.size ? "Go to a group" : "There are no groups yet",
    ...[...groups.values()].map(entry(visit)),
    deleted.length > 0 && "Restore a deleted group",
    ...deleted.map(entry(restoreGroup)),
  ]);
}

function onWheel(event) {
  const list = event.target.closest(".members");
  if (!event.ctrlKey && list && list.scrollHeight > list.clientHeight) return;
  event.preventDefault();
  if (event.ctrlKey) zoomBy(Math.exp(-clamp(event.deltaY, -40, 40) / 200), ...inPort(event));
  else pan(-event.deltaX, -event.deltaY);
}

export function startCanvas() {
  const [closer, further] = [() => zoomBy(1.25), () => zoomBy(0.8)];
  port.addEventListener("wheel", onWheel, { passive: false });
  port.addEventListener(
    "focusin",
    ({ target }) => target !== port && target.matches(":focus-visible") && reveal(target),
  );
  port.onpointerdown = (press) => {
    if (press.target.closest(".group")) return;
    const { x, y } = view;
    follow(press, (dx, dy) => look({ x: x + dx, y: y + dy }));
  };
  port.onkeydown = (event) => {
    const keys = { "+": closer, "=": closer, "-": further, 0: fit };
    handleKey(
      event,
      event.target === port ? { ...keys, ...arrowKeys((dx, dy) => pan(-60 * dx, -60 * dy)) } : keys,
    );
  };
  acceptShots(port, (picks, event) => {
    const [x, y] = onPlane(...inPort(event));
    newGroup(picks, [x - 56, y - 72]);
  });
  const bar = el(
    "header.row",
    el("h2", "Workspace"),
    button("New group", () => newGroup(), { symbol: "add", kind: "plain" }),
    iconButton("less", "Zoom out (−)", further),
    iconButton("add", "Zoom in (+)", closer),
    iconButton("box", "Show all groups (0)", fit),
    iconButton("more", "All groups, and deleted ones", listGroups),
  );
  fill(byId("workspace"), bar, port);
  look({});
  on("groups", draw);
  on("placing", (wanted) => (wanted.at ??= freePlace()));
  on("reveal", (group) => reveal(cards.get(group.id)));
}

export const focusCanvas = () => port.focus();
