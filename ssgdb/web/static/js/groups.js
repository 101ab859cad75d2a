// The workspace's groups, and the changes that can be made to them.

import { state } from "./address.js";
import { get, send } from "./api.js";
import { ask } from "./dialog.js";
import { emit } from "./events.js";
import { count } from "./format.js";
import { tell, tellUndoable } from "./notices.js";
import { namesOf } from "./shots.js";
import { log } from "./task.js";

export const groups = new Map();
export const titleOf = (group) => group.labels.join(", ");
const momentsOf = (picks) => Object.fromEntries(picks.map((pick) => [pick.shot.name, pick.time ?? null]));

function keep(group) {
  groups.set(group.id, group);
  emit("groups");
  return group;
}

export async function loadGroups() {
  const found = await get("groups");
  groups.clear();
  for (const group of found) groups.set(group.id, group);
  emit("groups");
}

/** Ask for a label, then make the group. Without `at`, the canvas finds it a free place. */
export function newGroup(picks = [], at = null) {
  ask("Label the new group", state.q.slice(0, 200), "Create", async (label) => {
    const wanted = { labels: [label], shots: momentsOf(picks), at };
    emit("placing", wanted);
    const group = keep(await send("POST", "groups", wanted));
    log("create group", { group: group.id, labels: group.labels, shots: namesOf(picks) });
    emit("reveal", group);
  });
}

export async function changeGroup(group, change) {
  log("change group", { group: group.id, ...change });
  return keep(await send("PATCH", `groups/${group.id}`, change));
}

export async function addToGroup(group, picks) {
  const had = new Set(namesOf(groups.get(group.id).members));
  const fresh = picks.filter((pick) => !had.has(pick.shot.name));
  if (!fresh.length) return tell(`Already in “${titleOf(group)}”.`);
  await changeGroup(group, { add: momentsOf(fresh) });
  tellUndoable(`Added ${count(fresh.length, "shot")} to “${titleOf(group)}”.`, () =>
    changeGroup(group, { remove: namesOf(fresh) }),
  );
}

export async function removeFromGroup(group, picks) {
  const names = namesOf(picks);
  const gone = groups.get(group.id).members.filter((member) => names.includes(member.shot.name));
  await changeGroup(group, { remove: namesOf(gone) });
  tellUndoable(`Removed ${count(gone.length, "shot")} from “${titleOf(group)}”.`, () =>
    changeGroup(group, { add: momentsOf(gone) }),
  );
}

export async function removeLabel(group, label) {
  await changeGroup(group, { labels: group.labels.filter((each) => each !== label) });
  tellUndoable(`Removed the label “${label}”.`, () =>
    changeGroup(group, { labels: [...groups.get(group.id).labels, label] }),
  );
}

export async function deleteGroup(group) {
  await send("DELETE", `groups/${group.id}`);
  log("delete group", { group: group.id });
  groups.delete(group.id);
  emit("groups");
  tellUndoable(`Deleted the group “${titleOf(group)}”.`, () => restoreGroup(group));
}

export async function restoreGroup(group) {
  log("restore group", { group: group.id });
  emit("reveal", keep(await send("POST", `groups/${group.id}/restore`)));
}
