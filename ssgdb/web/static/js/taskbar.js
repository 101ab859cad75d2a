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
const title = el("div.title");
const time = el("span.clock.number", { role: "timer" });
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
  const facts = `Topic ${task.topic} · ${task.relevant.length} relevant`;
  fill(title, el("p.quiet", facts), el("h2", { title: task.text }, task.text));
  const picks = await picksNamed(task.relevant.toReversed());
  if (task === drawn) setPicks(found, picks);
}

export function startTaskbar() {
  fill(
    bar,
    title,
    found,
    time,
    button("Finish", () => finishTask("Finished.")),
  );
  acceptShots(bar, (picks) => setMarks(namesOf(picks), true));
  setInterval(tick, 250);
  on("task", draw);
  on("finished", () => go({ view: "topics", at: "", play: "", t: "" }));
}
