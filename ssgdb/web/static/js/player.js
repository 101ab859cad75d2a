// The player, with the words and the neighbouring shots in step.

import { groupEntries, showGraph } from "./actions.js";
import { NO_QUERY, go, search, state } from "./address.js";
import { get } from "./api.js";
import { drawBox } from "./box.js";
import { openDialog } from "./dialog.js";
import { button, el, fill, handleKey, iconButton } from "./dom.js";
import { on } from "./events.js";
import { clock } from "./format.js";
import { icon } from "./icons.js";
import { marks, toggleMarks } from "./marks.js";
import { openMenu } from "./menu.js";
import { Screen } from "./screen.js";
import { shotAt, shotNamed, shotsOf, videoNamed } from "./shots.js";
import { strip } from "./strip.js";
import { log } from "./task.js";

// Seeking to a cut exactly may land on the last frame before it.
const INSIDE = 0.02;
let playing = "";
let dialog = null;

function transcript(words, screen) {
  const node = el("p.transcript", { dir: "auto", hidden: !words.length });
  let [key, spans] = [null, []];
  node.follow = (time, shot) => {
    // A page of words at a time, so that they hold still while they are read.
    const from = shot.start + 12 * Math.max(0, Math.floor((time - shot.start) / 12));
    if (key !== from) {
      key = from;
      const near = words.filter(
        (word) => word.end > from - 2 && word.start < Math.min(shot.end, from + 12) + 2,
      );
      spans = near.map((word) => el("span", { word, onclick: () => screen.seek(word.start) }, word.text));
      fill(
        node,
        spans.map((span) => [span, " "]),
      );
    }
    for (const span of spans)
      span.className = time < span.word.start ? "" : time < span.word.end ? "now" : "past";
    node.querySelector(".now")?.scrollIntoView({ block: "nearest" });
  };
  return node;
}

function transport(screen, duration, step, seek) {
  const toggle = iconButton("play", "Play or pause (Space)", () => screen.toggle());
  const sound = iconButton("sound", "Sound on or off", () => screen.toggleSound());
  const time = el("span.number");
  const slider = el("input", { type: "range", max: duration, step: "any", ariaLabel: "Time" });
  let sliding = false;
  const showTime = (now) => fill(time, (slider.ariaValueText = `${clock(now)} / ${clock(duration)}`));
  slider.oninput = () => (sliding = true) && showTime(+slider.value);
  slider.onchange = () => {
    sliding = false;
    seek(+slider.value);
  };
  const showSymbol = (control, name) =>
    control.name !== name && fill(Object.assign(control, { name }), icon(name));
  screen.addEventListener("change", () => {
    toggle.disabled = sound.disabled = !screen.canPlay;
    showSymbol(toggle, screen.playing ? "pause" : "play");
    showSymbol(sound, screen.muted ? "muted" : "sound");
    if (!sliding) showTime((slider.value = screen.time));
  });
  return el(
    "div.transport.row",
    iconButton("previous", "Previous shot (↑)", () => step(-1)),
    toggle,
    iconButton("next", "Next shot (↓)", () => step(1)),
    slider,
    time,
    sound,
    iconButton("full", "Full screen (F)", () => screen.node.requestFullscreen()),
  );
}

function show(info, shots, { direct, words }, start) {
  const screen = new Screen(info, shots, direct);
  let at = -1;
  const current = () => [{ shot: shots[at], time: screen.time }];
  const seek = (time) => {
    log("seek", { video: info.name, time });
    screen.seek(time);
  };
  const step = (by) => shots[at + by] && seek(shots[at + by].start + INSIDE);
  const pause = () => screen.playing && screen.toggle();
  const findInFrame = () => {
    pause();
    const frame = { video: info.name, time: +screen.time.toFixed(2), box: null };
    return drawBox(frame, (example) => search({ ...NO_QUERY, like: [example] }));
  };
  const addToGroup = () => {
    pause();
    openMenu(grouping, groupEntries(current()));
  };
  const keys = {
    r: () => toggleMarks(current(), true),
    g: addToGroup,
    b: findInFrame,
    n: () => showGraph(...current()),
    f: () => screen.node.requestFullscreen(),
    ArrowLeft: () => seek(screen.time - 5),
    ArrowRight: () => seek(screen.time + 5),
    ArrowUp: () => step(-1),
    ArrowDown: () => step(1),
  };
  const relevant = button("Relevant", keys.r, { symbol: "check", title: "R" });
  const grouping = button("Add to group", keys.g, { symbol: "group", title: "G" });
  const title = el("span");
  const said = transcript(words, screen);
  const picks = shots.map((shot) => ({ shot, open: () => seek(shot.start + INSIDE) }));
  const around = strip("The video's shots", picks, { width: 112 });
  const opened = openDialog(
    "player",
    title,
    screen.node,
    transport(screen, info.duration, step, seek),
    said,
    around,
    el(
      "footer.row",
      relevant,
      grouping,
      button("Search with this frame", keys.b, { symbol: "box", title: "B" }),
      button("Graph", keys.n, { symbol: "graph", title: "N" }),
      el("span.quiet.path", { title: info.path ?? "" }, info.path?.split("/").at(-1)),
    ),
  );
  opened.draw = () => {
    const now = shotAt(shots, screen.time + INSIDE / 2);
    if (now !== at) {
      const { name, start, end } = shots[(at = now)];
      around.point(at);
      fill(title, name, el("span.quiet", ` · ${clock(start)}–${clock(end)}`));
    }
    said.follow(screen.time, shots[at]);
    relevant.ariaPressed = String(marks().relevant.includes(shots[at].name));
  };
  screen.addEventListener("change", opened.draw);
  screen.node.onclick = () => screen.toggle();
  opened.onkeydown = (event) => {
    const onButton = event.target.matches("button");
    if (!event.target.closest(".tile"))
      handleKey(event, { ...keys, " ": !onButton && (() => screen.toggle()) });
  };
  opened.addEventListener("close", () => {
    log("stop", { video: info.name, time: screen.time });
    screen.close();
    if (dialog === opened) leave();
  });
  opened.ariaLabel = "Player";
  Object.assign(screen.node, { tabIndex: -1 }).focus();
  screen.seek(start + INSIDE, true);
  return opened;
}

function leave() {
  if (history.state === "opened the player") history.back();
  else go({ play: "", t: "" }, { replace: true });
}

async function update() {
  if (state.play === playing) return dialog?.draw();
  const name = (playing = state.play);
  const old = dialog;
  dialog = null;
  old?.close();
  if (!name) return;
  try {
    const shot = await shotNamed(name);
    const { video } = shot;
    const parts = await Promise.all([videoNamed(video), shotsOf(video, shot), get("playback", { video })]);
    if (name !== playing || dialog) return;
    log("play", { shot: name });
    dialog = show(...parts, +state.t || shot.start);
  } catch (error) {
    leave();
    throw error;
  }
}

export function startPlayer() {
  on("address", update);
  on("task", () => dialog?.draw());
}
