// Starting the page.

import { state } from "./address.js";
import { openSession, takeToken } from "./api.js";
import { startCanvas } from "./canvas.js";
import { startCollection } from "./collection.js";
import { button, el, fill, message } from "./dom.js";
import { acceptFiles } from "./drag.js";
import { emit, on } from "./events.js";
import { addPictures, startExamples } from "./examples.js";
import { startFrame } from "./frame.js";
import { startGraph } from "./graph.js";
import { loadGroups } from "./groups.js";
import { complain } from "./notices.js";
import { startPeek } from "./peek.js";
import { startPlayer } from "./player.js";
import { focusQuery, startQuery } from "./query.js";
import { startResults } from "./results.js";
import { refreshStatus, status } from "./status.js";
import { resumeTask } from "./task.js";
import { startTaskbar } from "./taskbar.js";
import { listenToTiles } from "./tile-input.js";
import { importTopics, startTopics } from "./topics.js";

const POLL = 4000;
let stopped = false;

function stop(...why) {
  if (stopped) return;
  stopped = true;
  fill(document.body, message(...why)).className = "stopped";
  document.querySelector("input, button").focus();
}

function askForToken() {
  const input = el("input", {
    required: true,
    ariaLabel: "The printed address",
    placeholder: "http://…#token=…",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    const given = input.value.trim();
    takeToken(given.includes("#token=") ? given : `#token=${encodeURIComponent(given)}`);
    location.reload();
  };
  stop(
    "This page needs its token",
    "Open the address that `ssgdb serve` printed when it last started, or paste it here.",
    el("form.row", { onsubmit }, input, el("button.primary", "Open")),
  );
}

/** While videos may be arriving, keep looking. A missed look is not worth a complaint. */
async function poll() {
  const isWatched = state.view === "collection" || !status?.videos;
  if (!document.hidden && isWatched) await refreshStatus().catch(() => {});
  if (!stopped) setTimeout(poll, POLL);
}

async function start() {
  takeToken(location.href);
  addEventListener("hashchange", (event) => takeToken(event.newURL) && location.reload());
  addEventListener("unhandledrejection", (event) => stopped || complain(event.reason));
  on("locked", askForToken);
  try {
    await Promise.all([openSession(), resumeTask()]);
  } catch (error) {
    return stop(
      "The collection can't be opened",
      error.message,
      button("Try again", () => location.reload()),
    );
  }
  const parts = [startFrame, startQuery, startExamples, startResults, startPeek, startPlayer, startCanvas];
  for (const part of [...parts, startGraph, startCollection, startTopics, startTaskbar, listenToTiles])
    part();
  acceptFiles((files) => (state.view === "topics" ? importTopics(files) : addPictures(files)));
  emit("address");
  emit("task");
  focusQuery();
  // Others may have changed the groups or added videos while this window was out of sight.
  const refresh = () => Promise.all([loadGroups(), refreshStatus()]);
  document.addEventListener("visibilitychange", () => document.hidden || stopped || refresh());
  setTimeout(poll, POLL);
  await refresh();
}

start();
