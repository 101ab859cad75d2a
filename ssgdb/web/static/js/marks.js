// Which shots are marked relevant or not: the task's judgments during one, and otherwise the address's.

import { go, state } from "./address.js";
import { tellUndoable } from "./notices.js";
import { namesOf } from "./shots.js";
import { judge, task } from "./task.js";
import { count } from "./format.js";

export function marks() {
  return { relevant: task?.relevant ?? state.yes, irrelevant: task?.irrelevant ?? state.no };
}

/** `relevant` is true, false, or null to take the marks off. */
export function setMarks(names, relevant) {
  if (task) return judge(names, relevant);
  const side = (list, gains) => [...list.filter((name) => !names.includes(name)), ...(gains ? names : [])];
  go(
    { yes: side(state.yes, relevant === true), no: side(state.no, relevant === false) },
    { replace: Boolean(state.play) },
  );
}

/** Mark shots, or take that mark off if they all have it. */
export async function toggleMarks(picks, relevant) {
  const names = namesOf(picks);
  const marked = marks()[relevant ? "relevant" : "irrelevant"];
  const had = names.every((name) => marked.includes(name));
  await setMarks(names, had ? null : relevant);
  // A rejected shot leaves the results, and its button with it.
  if (!had && !relevant) {
    const which = names.length > 1 ? count(names.length, "shot") : names[0];
    tellUndoable(`Marked ${which} as not relevant.`, () => setMarks(names, null));
  }
}
