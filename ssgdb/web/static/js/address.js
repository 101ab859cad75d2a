// The address holds the query and the view, so that reloading, bookmarks and Back all work.

import { emit } from "./events.js";

/** `like` are examples, `yes` and `no` marked shots, and `in` the videos to search. */
export const NO_QUERY = { q: "", then: "", like: [], yes: [], no: [], in: [], method: "auto" };
// `hide` keeps relevant shots out of the results. `at` is the shot whose graph is shown, and `play` the one
// in the player, from the time `t`.
const DEFAULTS = { view: "search", ...NO_QUERY, propagate: "auto", hide: "", at: "", play: "", t: "" };
const KINDS = ["shot", "video", "upload"];

export let state = read();

// KIND:TIME:BOX:NAME, with the name last because it may hold anything.
function exampleText(example) {
  const kind = KINDS.find((each) => example[each]);
  return [kind, example.time ?? "", example.box ?? "", example[kind]].join(":");
}

function exampleOf(text) {
  const [kind, time, box, ...name] = text.split(":");
  if (!KINDS.includes(kind) || !name.join("")) return [];
  return { [kind]: name.join(":"), time: time ? +time : null, box: box ? box.split(",").map(Number) : null };
}

function read() {
  const given = new URLSearchParams(location.search);
  const value = (key, usual) => (Array.isArray(usual) ? given.getAll(key) : given.get(key) || usual);
  const found = Object.fromEntries(Object.entries(DEFAULTS).map(([key, usual]) => [key, value(key, usual)]));
  return { ...found, like: found.like.flatMap(exampleOf) };
}

export function addressOf(changes) {
  const next = { ...state, ...changes };
  const pairs = Object.entries({ ...next, like: next.like.map(exampleText) })
    .filter(([key, value]) => value !== DEFAULTS[key])
    .flatMap(([key, value]) => [value].flat().map((each) => [key, each]));
  const query = String(new URLSearchParams(pairs)).replaceAll("%3A", ":").replaceAll("%2C", ",");
  return location.pathname + (query && `?${query}`);
}

/** Change the address. `note` is kept with this entry of the history. */
export function go(changes, { replace = false, note = null } = {}) {
  const address = addressOf(changes);
  history[replace || address === addressOf({}) ? "replaceState" : "pushState"](note, "", address);
  changed();
}

/** Change the query and show its results. */
export function search(changes) {
  go({ view: "search", at: "", play: "", t: "", ...changes });
}

function changed() {
  state = read();
  emit("address");
}

addEventListener("popstate", changed);
