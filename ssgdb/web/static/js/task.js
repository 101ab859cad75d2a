// The timed task that this browser is working on, if any, and its log.

import { get, send } from "./api.js";
import { emit } from "./events.js";
import { count } from "./format.js";
import { tell } from "./notices.js";

export let task = null;
let deadline = 0;
let alarm = 0;

export const secondsLeft = () => (deadline - Date.now()) / 1000;

/** Work on a task. One whose clock is not running ends the work. */
export function setTask(next) {
  task = next?.state === "running" ? next : null;
  clearTimeout(alarm);
  if (task) {
    localStorage.task = task.id;
    deadline = Date.now() + task.seconds * 1000;
    alarm = setTimeout(() => finishTask("Time is up."), task.seconds * 1000);
  } else {
    delete localStorage.task;
  }
  emit("task");
}

export async function resumeTask() {
  if (localStorage.task) setTask((await get("tasks")).find((each) => each.id === +localStorage.task));
}

export async function finishTask(why) {
  const { id } = task;
  const done = await send("POST", `tasks/${id}/finish`).finally(() => setTask(null));
  emit("finished");
  tell(`${why} You found ${count(done.relevant.length, "shot")} for topic ${done.topic}.`, 10);
}

// Requests go one after another, so that the log and the marks keep the order in which they were made.
let last = Promise.resolve();

function inTurn(path, body) {
  const answer = last.then(() => send("POST", path, body));
  last = answer.catch(() => {});
  return answer;
}

export async function judge(shots, relevant) {
  const judged = await inTurn(`tasks/${task.id}/judgments`, { shots, relevant });
  if (judged.id === task?.id) setTask(judged);
}

/** Outside a task, nothing is logged. */
export function log(kind, detail = {}) {
  if (task) inTurn(`tasks/${task.id}/actions`, { kind, detail });
}
