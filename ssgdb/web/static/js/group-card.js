// One group on the canvas: its labels, its shots, and moving it about.

import { exportEntries, similarEntries } from "./actions.js";
import { ask } from "./dialog.js";
import { arrowKeys, el, follow, handleKey, iconButton, refill } from "./dom.js";
import { acceptShots } from "./drag.js";
import { emit } from "./events.js";
import { addToGroup, changeGroup, deleteGroup, removeLabel, titleOf } from "./groups.js";
import { openMenu } from "./menu.js";
import { select } from "./selection.js";
import { setPicks, tileList } from "./tile.js";

const KEY_STEP = 24;

function menuEntries(group) {
  const { labels, members } = group;
  const relabel = (changed) => changeGroup(group, { labels: changed });
  const rename = (old) =>
    ask("Change the label", old, "Save", (label) =>
      relabel(labels.map((each) => (each === old ? label : each))),
    );
  return [
    {
      label: "Add a label…",
      act: () => ask("Add a label", "", "Add", (label) => relabel([...labels, label])),
    },
    ...labels.map((label) => ({ label: `Change “${label}”…`, act: () => rename(label) })),
    ...(labels.length > 1 ? labels : []).map((label) => ({
      label: `Remove “${label}”`,
      act: () => removeLabel(group, label),
    })),
    null,
    { label: "Select its shots", act: () => select(members, true), disabled: !members.length },
    "Export",
    ...exportEntries(members, titleOf(group)).map((entry) => ({ ...entry, disabled: !members.length })),
    null,
    { label: "Delete the group", key: "Delete", act: () => deleteGroup(group) },
  ];
}

/** `card.show(group)` brings it up to date. `zoom()` is the canvas's scale. */
export function groupCard(zoom) {
  let group, at, saving;
  const header = el("header.row", {
    tabIndex: 0,
    role: "group",
    title: "Drag, or use the arrow keys, to move",
  });
  const shots = tileList("members", "");
  const card = el("section.group", header, shots);
  const place = (x, y) => {
    at = [Math.round(x), Math.round(y)];
    card.style.translate = `${at[0]}px ${at[1]}px`;
  };
  const save = async () => {
    const mine = saving;
    await changeGroup(group, { at }).finally(() => saving === mine && (saving = null));
  };
  const remove = () => deleteGroup(group);
  const nudge = (dx, dy) => {
    place(at[0] + dx * KEY_STEP, at[1] + dy * KEY_STEP);
    emit("reveal", group);
    clearTimeout(saving);
    saving = setTimeout(save, 300);
  };

  header.onpointerdown = (press) => {
    if (press.button) return;
    const [x, y] = at;
    const move = (dx, dy) => {
      saving = true;
      place(x + dx / zoom(), y + dy / zoom());
    };
    follow(press, move, (moved) => moved && save());
  };
  header.onkeydown = (event) => handleKey(event, { ...arrowKeys(nudge), Delete: remove, Backspace: remove });
  acceptShots(card, (picks) => addToGroup(group, picks));

  card.show = (next) => {
    if (next === group) return;
    card.group = group = next;
    // While it is being moved, the server's idea of its place is behind.
    if (!saving) place(...group.at);
    const { members, labels } = group;
    const menu = (entries) => (event) => openMenu(event.currentTarget, entries());
    card.ariaLabel = header.ariaLabel = shots.ariaLabel = titleOf(group);
    refill(
      header,
      el(
        "div.labels",
        labels.map((label) => el("span", { dir: "auto" }, label)),
      ),
      el("span.quiet.number", String(members.length)),
      iconButton(
        "search",
        "Find more like these",
        menu(() => ["Find more like these", ...similarEntries(members)]),
        {
          disabled: !members.length,
        },
      ),
      iconButton(
        "more",
        "Labels, export and more",
        menu(() => menuEntries(group)),
      ),
    );
    if (!members.length && shots.contains(document.activeElement)) header.focus();
    setPicks(
      shots,
      members.map((member) => ({ ...member, group })),
    );
  };
  return card;
}
