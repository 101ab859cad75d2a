// The bar of a running task: its topic, its clock, and the shots found relevant.

import { go } from "./address.js";
import { button, byId, el, fill } from "./dom.js";
import { acceptShots } from "./drag.js";
import { on } from "./events.js";
import { clock } from "./format.js";
import { setMarks } from "./marks.js";
import { namesOf, picksNamed } from "./shots.js";
import { finishTask, secondsLeft, task } from "./task.js";
import { setPicks, tileList } from "./tile.js";

const bar = byId("task");
const [title, time, total] = [el("h2"), el("span.clock.number", { role: "timer" }), el("span.chip.relevant")];
const found = tileList("judged", "Relevant shots");

function tick() {
  if (!task) return;
  fill(time, clock(Math.ceil(secondsLeft())));
  time.classList.toggle("late", secondsLeft() < 60);
}

async function draw() {
  const drawn = task;
  bar.hidden = !task;
  if (!task) return setPicks(found, []);
  tick();
  fill(title, el("span.quiet", `Topic ${task.topic} `), task.text).title = task.text;
  fill(total, `${task.relevant.length} relevant`);
  const picks = await picksNamed(task.relevant.toReversed());
  if (task === drawn) setPicks(found, picks);
}

export function startTaskbar() {
  fill(bar, el("header.row", title, total, time, button("Finish", () => finishTask("Finished."))), found);
  acceptShots(bar, (picks) => setMarks(namesOf(picks), true));
  setInterval(tick, 250);
  on("task", draw);
  on("finished", () => go({ view: "topics", at: "", play: "", t: "" }));
}
