// Running the address's query, and the grid of what it finds.

import { exportEntries } from "./actions.js";
import { search, state } from "./address.js";
import { send } from "./api.js";
import { button, byId, el, fill, message, withCode } from "./dom.js";
import { emit, on } from "./events.js";
import { count } from "./format.js";
import { marks } from "./marks.js";
import { menuButton } from "./menu.js";
import { badgeOf } from "./reasons.js";
import { emptyCollection, status } from "./status.js";
import { log } from "./task.js";
import { setPicks, tileList } from "./tile.js";
import { welcome } from "./welcome.js";

// The first hits come at once, and the rest when the searcher scrolls towards them.
const [FIRST, MOST] = [100, 1000];
// Long enough to mark a few shots in a row without any moving from under the pointer.
const PAUSE_AFTER_MARK = 700;
const CAPTION = 28; // pixels between one row of pictures and the next

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const found = byId("found");
const notes = el("div.notes");
const grid = tileList("grid", "Results");
const end = el("div.end");
const nearEnd = new IntersectionObserver(fetchRest, { root: found, rootMargin: "600px" });
let asked = {};
let running = new AbortController();
let top = FIRST;
let isCutShort = false;

function queryOfAddress() {
  const [method, feature] = state.method.split("/");
  const { q: text, like: examples, then, propagate, in: videos } = state;
  return {
    text,
    examples,
    then,
    videos,
    method,
    propagate,
    parameters: feature ? { features: [feature] } : {},
  };
}

function update() {
  if (state.view !== "search") return;
  const next = { query: JSON.stringify(queryOfAddress()), marks: JSON.stringify([marks(), state.hide]) };
  if (next.query === asked.query && next.marks === asked.marks) return;
  const inPlace = next.query === asked.query && grid.isConnected;
  asked = next;
  if (!inPlace) top = FIRST;
  run(inPlace, inPlace ? PAUSE_AFTER_MARK : 0);
}

async function run(inPlace, pause) {
  running.abort();
  const { signal } = (running = new AbortController());
  const query = { ...queryOfAddress(), ...marks(), top };
  found.ariaBusy = "true";
  if (pause) await sleep(pause);
  if (signal.aborted) return;
  try {
    if (status?.videos === 0) return showInstead(emptyCollection());
    if (!query.text && !query.examples.length && !query.relevant.length) {
      const greeting = await welcome(query.videos);
      return signal.aborted || showInstead(greeting);
    }
    if (!grid.isConnected) fill(byId("count"), "Searching…");
    log("search", query);
    show(await send("POST", "search", query, signal), inPlace);
  } catch (error) {
    if (!signal.aborted) showInstead(failure(error));
  } finally {
    if (!signal.aborted) found.ariaBusy = null;
  }
}

function failure(error) {
  const isUsual = state.method === "auto" && state.propagate === "auto";
  return message(
    "The search could not be run",
    error.message,
    isUsual ? button("Try again", () => run(false, 0)) : button("Search automatically", useDefaults),
  );
}

const useDefaults = () => search({ method: "auto", propagate: "auto" });

function showInstead(...content) {
  fill(byId("count"));
  fill(found, content);
}

function show(results, inPlace) {
  fill(
    notes,
    results.notes.map((note) => el("p", withCode(note))),
  );
  const hidden = new Set(state.hide && marks().relevant);
  const hits = results.hits.filter((hit) => !hidden.has(hit.shot.name));
  isCutShort = results.hits.length === top;
  if (!hits.length) {
    return showInstead(notes, message("No shot matches", "Try other words, or a picture as an example."));
  }
  const title = `${isCutShort ? "Best " : ""}${count(hits.length, "shot")}`;
  const entries = () => [`Export these ${hits.length}`, ...exportEntries(hits, state.q)];
  fill(byId("count"), menuButton(title, entries, { kind: "plain", title: "Export the results" }));
  if (inPlace) {
    const before = placesInSight();
    showAll(hits);
    glide(before);
  } else {
    showAnew(hits, running.signal);
  }
}

function draw(hits) {
  for (const each of setPicks(grid, hits, { caption: true })) {
    each.querySelector(".badge")?.remove();
    each.firstChild.append(badgeOf(each.pick));
  }
}

function showAll(hits) {
  draw(hits);
  // Observed afresh, in case the end has stayed in sight.
  nearEnd.unobserve(end);
  nearEnd.observe(end);
}

/** A screenful goes first: a browser would fetch three more at once, and those in sight would wait. */
async function showAnew(hits, signal) {
  nearEnd.unobserve(end);
  if (!grid.isConnected) fill(found, notes, grid, end);
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ");
  const rows = Math.ceil(found.clientHeight / ((parseFloat(columns[0]) * 9) / 16 + CAPTION));
  draw(hits.slice(0, rows * columns.length || FIRST));
  found.scrollTop = 0;
  for (const each of grid.children) each.tabIndex = each.previousSibling ? -1 : 0;
  if (document.activeElement.matches("body, #found .tile")) grid.firstChild.focus();
  const images = [...grid.querySelectorAll("img")];
  await Promise.allSettled(images.map((image) => Object.assign(image, { loading: "eager" }).decode()));
  await sleep(50);
  if (signal.aborted) return;
  showAll(hits);
  emit("results", hits);
}

function placesInSight() {
  const [low, high] = [found.scrollTop - 300, found.scrollTop + found.clientHeight + 300];
  const near = [...grid.children].filter((each) => each.offsetTop > low && each.offsetTop < high);
  return new Map(near.map((each) => [each, [each.offsetLeft, each.offsetTop]]));
}

/** Tiles slide to their new ranks, so that the eye can follow them. */
function glide(before) {
  const after = placesInSight();
  if (grid.contains(document.activeElement) && !after.has(document.activeElement.closest(".tile"))) {
    // The keyboard stays at its place on the screen when its shot has gone out of sight.
    const [x, y] = before.get(document.activeElement.closest(".tile")) ?? [];
    [...after].find(([, at]) => at[0] === x && at[1] === y)?.[0].focus({ preventScroll: true });
  }
  if (matchMedia("(prefers-reduced-motion)").matches) return;
  for (const [each, [x, y]] of after) {
    const from = before.get(each);
    const start = from ? { translate: `${from[0] - x}px ${from[1] - y}px` } : { opacity: 0 };
    each.animate([{ ...start, offset: 0 }], { duration: 350, easing: "ease-in-out" });
  }
}

function fetchRest([{ isIntersecting }]) {
  if (!isIntersecting || !isCutShort || top === MOST) return;
  top = MOST;
  run(true, 0);
}

export function startResults() {
  let wasEmpty = false;
  on("asked", () => (asked = {}));
  on("address", update);
  on("task", update);
  on("status", () => {
    if (wasEmpty || !status.videos) asked = {};
    wasEmpty = !status.videos;
    update();
  });
}
