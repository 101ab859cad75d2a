// What surrounds the views: the tabs, the theme, the workspace's width, and the keys that work anywhere.

import { addressOf, go, state } from "./address.js";
import { focusCanvas } from "./canvas.js";
import { arrowKeys, byId, el, fill, focusShots, follow, handleKey, iconButton, isTyping } from "./dom.js";
import { emit, on } from "./events.js";
import { clamp, count } from "./format.js";
import { showHelp } from "./help.js";
import { undo } from "./notices.js";
import { focusQuery } from "./query.js";
import { clearSelection } from "./selection.js";
import { status } from "./status.js";
import { log } from "./task.js";

const TABS = { search: "Search", collection: "Collection", topics: "Topics" };
const root = document.documentElement;
const open = (view) => go({ view, at: "" });
const panelButton = iconButton("panel", "Show or hide the workspace", () =>
  showWorkspace(byId("workspace").hidden),
);
let shown = null;

function tab([view, label]) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    open(view);
  };
  return el("a", { view, onclick }, label);
}

function drawView() {
  const isKnown = state.view in TABS || (state.view === "graph" && state.at);
  if (!isKnown) return go({ view: "search" }, { replace: true });
  for (const view of document.querySelectorAll(".view")) view.hidden = view.id !== state.view;
  for (const link of byId("tabs").children) {
    link.href = addressOf({ view: link.view, at: "" });
    link.ariaCurrent = link.view === (state.view in TABS ? state.view : "search") ? "page" : null;
  }
  document.title = `${(state.view === "search" && state.q) || TABS[state.view] || state.at} · ssgdb`;
  if (shown === state.view) return;
  shown = state.view;
  log("view", { view: shown });
  emit("view");
}

function drawSummary() {
  const { videos, shots, failures, pending } = status;
  const waiting = Object.keys(pending).length;
  const facts = [
    count(videos, "video"),
    count(shots, "shot"),
    waiting && `${waiting.toLocaleString("en")} pending`,
  ];
  fill(
    byId("summary"),
    [...facts, failures.length && count(failures.length, "failure")].filter(Boolean).join(" · "),
  );
}

/** The system's theme is followed again as soon as it is the one chosen. */
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.theme || system) === "dark" ? "light" : "dark";
  root.style.colorScheme = localStorage.theme = next === system ? "" : next;
}

function showWorkspace(visible) {
  byId("workspace").hidden = byId("splitter").hidden = !visible;
  panelButton.ariaPressed = localStorage.workspace = String(visible);
}

function setSplit(share) {
  localStorage.split = clamp(share, 0.2, 0.65);
  byId("splitter").ariaValueNow = Math.round(100 * localStorage.split);
  root.style.setProperty("--workspace", `${100 * localStorage.split}vw`);
}

function onKey(event) {
  if (event.key === "z" && (event.ctrlKey || event.metaKey) && !isTyping(event)) return undo();
  if (document.querySelector("dialog[open]")) return;
  handleKey(event, {
    ...Object.fromEntries(Object.keys(TABS).map((view, at) => [at + 1, () => open(view)])),
    "/": () => (open("search"), focusQuery()),
    "?": showHelp,
    j: focusShots,
    w: () => (showWorkspace(true), focusCanvas()),
    Escape: clearSelection,
  });
}

export function startFrame() {
  root.style.colorScheme = localStorage.theme ?? "";
  fill(byId("tabs"), Object.entries(TABS).map(tab));
  fill(
    byId("tools"),
    iconButton("keys", "Keys (?)", showHelp),
    iconButton("theme", "Light or dark", switchTheme),
    panelButton,
  );
  showWorkspace(localStorage.workspace ? localStorage.workspace === "true" : innerWidth > 800);
  setSplit(+localStorage.split || 0.3);
  byId("splitter").onpointerdown = (press) =>
    follow(press, (dx) => setSplit(1 - (press.clientX + dx) / innerWidth));
  byId("splitter").onkeydown = (event) =>
    handleKey(
      event,
      arrowKeys((dx) => setSplit(localStorage.split - dx * 0.02)),
    );
  addEventListener("keydown", onKey);
  on("address", drawView);
  on("status", drawSummary);
  on("placing", () => showWorkspace(true));
}
