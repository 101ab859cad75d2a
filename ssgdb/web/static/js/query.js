// The search panel: the words, the method, propagation, and what else narrows the query.

import { LIKENESSES, addExamples, examplesOf, groupEntries } from "./actions.js";
import { NO_QUERY, search, state } from "./address.js";
import { button, byId, chooseFiles, el, fill, focusShots, iconButton, refill } from "./dom.js";
import { acceptShots } from "./drag.js";
import { emit, on } from "./events.js";
import { addPictures } from "./examples.js";
import { icon } from "./icons.js";
import { marks, setMarks } from "./marks.js";
import { menuButton, openMenu } from "./menu.js";
import { picksNamed } from "./shots.js";
import { built, uses } from "./status.js";
import { task } from "./task.js";

const field = (id, ariaLabel, placeholder) =>
  el("input", { id, ariaLabel, placeholder, autocomplete: "off", maxLength: 10_000, enterKeyHint: "search" });
const text = field("text", "Search", "Describe a shot, quote what is said, or drop a picture here");
const then = field("then", "Followed by", "what follows within 30 seconds");
const later = el("label.later", { hidden: true }, el("span.quiet", "then"), then);
const hiding = el("input", { type: "checkbox", onchange: () => search({ hide: hiding.checked ? "1" : "" }) });
const sizing = iconButton("grid", "Larger or smaller pictures", () =>
  setLarge(sizing.ariaPressed !== "true"),
);
let shown = {};

function submit(event) {
  event.preventDefault();
  const q = text.value.trim();
  const isNew = q !== state.q;
  emit("asked");
  search({
    q,
    then: then.value.trim(),
    // Marks say what is relevant to some words; they would mislead a search for others.
    ...(isNew && state.q && { yes: [], no: [] }),
    ...(isNew && q && !uses(state.method, "text") && { method: "auto" }),
  });
}

function startOver() {
  text.value = then.value = "";
  later.hidden = true;
  search(NO_QUERY);
  text.focus();
}

function askWhatFollows() {
  later.hidden = false;
  then.focus();
}

function setLarge(large) {
  localStorage.large = sizing.ariaPressed = String(large);
  byId("found").classList.toggle("large", large);
}

function choice(label, key, entries) {
  const name = entries.find((entry) => entry?.value === state[key])?.label ?? state[key];
  const withActs = () =>
    entries.map((each) => (each?.value ? { ...each, act: () => search({ [key]: each.value }) } : each));
  return menuButton([el("span.quiet", label), name], withActs, { kind: "plain" });
}

function methods() {
  const has = { text: state.q, examples: state.like.length || marks().relevant.length };
  const isEmpty = !has.text && !has.examples;
  const entry = (value, label) => ({
    value,
    label,
    note: ["text", "examples"].filter((part) => uses(value, part)).join(", "),
    disabled: !isEmpty && !Object.keys(has).some((part) => has[part] && uses(value, part)),
  });
  const names = built("method");
  return [
    { value: "auto", label: "automatic" },
    null,
    ...names.map((name) => entry(name, name)),
    ...Object.entries(names.includes("lowlevel") ? LIKENESSES : {}).map((pair) => entry(...pair)),
  ];
}

function propagations() {
  const graphs = built("graph");
  return [
    { value: "auto", label: "automatic" },
    { value: "none", label: "off" },
    graphs.length > 0 && "Along one graph",
    ...graphs.map((name) => ({ value: name, label: name })),
  ];
}

function markChip(kind, label, names) {
  const open = async ({ currentTarget }) => {
    const more =
      kind === "relevant" ? ["Add them to a group", ...groupEntries(await picksNamed(names)), null] : [];
    openMenu(currentTarget, [...more, { label: "Take these marks off", act: () => setMarks(names, null) }]);
  };
  return (
    names.length > 0 && button([`${names.length} ${label}`, icon("down")], open, { kind: `chip.${kind}` })
  );
}

function videoChip(video) {
  const remove = () => search({ in: state.in.filter((each) => each !== video) });
  return button([el("span", `in ${video}`), icon("close")], remove, {
    kind: "chip",
    title: "Search all videos",
  });
}

function draw() {
  // What is being typed stays, unless the address now says something else.
  if (shown.q !== state.q) text.value = state.q;
  if (shown.then !== state.then) [then.value, later.hidden] = [state.then, !state.then];
  shown = state;
  hiding.checked = Boolean(state.hide);
  const { relevant, irrelevant } = marks();
  refill(
    byId("filters"),
    state.in.map(videoChip),
    !task && markChip("relevant", "relevant", relevant),
    markChip("irrelevant", "not relevant", irrelevant),
    relevant.length > 0 && el("label.row.quiet", hiding, "Hide relevant"),
  );
  refill(
    byId("options"),
    choice("Method", "method", methods()),
    choice("Propagation", "propagate", propagations()),
    sizing,
  );
}

export function focusQuery() {
  text.focus();
  text.select();
}

export function startQuery() {
  text.onkeydown = (event) => {
    if (event.key !== "ArrowDown" || event.isComposing) return;
    event.preventDefault();
    focusShots();
  };
  const box = el(
    "div.field",
    icon("search"),
    text,
    later,
    iconButton("close", "Start a new search", startOver),
    button("then…", askWhatFollows, {
      kind: "plain.quiet.then",
      title: "Find one thing followed by another",
    }),
    iconButton("picture", "Search with a picture", () => chooseFiles("image/*", true, addPictures)),
  );
  fill(byId("words"), box, el("button.primary", "Search")).onsubmit = submit;
  setLarge(localStorage.large === "true");
  acceptShots(byId("query"), (picks) => addExamples(examplesOf(picks)));
  for (const change of ["address", "status", "task"]) on(change, draw);
}
