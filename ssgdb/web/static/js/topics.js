// The topics to search for against the clock, with their runs and the log of actions.

import { exportEntries, groupEntries } from "./actions.js";
import { NO_QUERY, search, state } from "./address.js";
import { download, get, send, sendFile } from "./api.js";
import { confirmDeleting, openDialog } from "./dialog.js";
import { button, byId, chooseFiles, el, fill, iconButton, message, refill } from "./dom.js";
import { on } from "./events.js";
import { clock, count } from "./format.js";
import { menuButton, openMenu } from "./menu.js";
import { tell } from "./notices.js";
import { focusQuery } from "./query.js";
import { picksNamed } from "./shots.js";
import { strip } from "./strip.js";
import { setTask, task as current } from "./task.js";

const id = el("input.id", { required: true, maxLength: 100, ariaLabel: "The topic's id", placeholder: "Id" });
const text = el("input", {
  required: true,
  ariaLabel: "What is to be found",
  placeholder: "What is to be found",
});
const minutes = el("input", { type: "number", value: 10, min: 0.1, max: 1440, step: "any", required: true });
const list = el("div.scroll");

async function add(event) {
  event.preventDefault();
  await send("POST", "tasks", { topic: id.value, text: text.value });
  id.value = text.value = "";
  await draw();
}

export async function importTopics([file]) {
  const { added, known, left_out: left } = await sendFile("tasks/import", file);
  const others = known ? ` ${known} had been added before.` : "";
  const pictures = left
    ? ` Left out ${count(left, "example")} from outside the collection; drop such pictures on the search.`
    : "";
  tell(`Added ${count(added, "topic")}.${others}${pictures}`, 10);
  id.value = "";
  await draw();
}

async function work(task) {
  if (!minutes.reportValidity()) return;
  const seconds = minutes.value * 60;
  setTask(task.state === "waiting" ? await send("POST", `tasks/${task.id}/start`, { seconds }) : task);
  search({ ...NO_QUERY, q: task.text, like: task.examples });
  focusQuery();
}

function runEntries(task) {
  const save = (path) => () => download(`tasks/${path}`, { parameters: { task: task?.id } });
  return [
    { label: "TREC run", act: save("run") },
    { label: "Log of actions (CSV)", act: save("actions.csv") },
  ];
}

/** What was left at its default is not worth the room. */
function detailOf(detail) {
  if (typeof detail !== "object" || detail === null) return String(detail);
  if (Array.isArray(detail)) return detail.map((each, at) => [at > 0 && ", ", detailOf(each)]);
  const given = Object.entries(detail).filter(
    ([, value]) => !/^(""|"auto"|\[\]|\{\})$/.test(JSON.stringify(value)),
  );
  return given.map(([key, value], at) => [at > 0 && " ", el("span.quiet", `${key} `), detailOf(value)]);
}

async function showLog(task) {
  const row = (tag, ...cells) =>
    el(
      "tr",
      cells.map((cell) => el(tag, cell)),
    );
  const actions = await get("tasks/actions", { task: task.id });
  const rows = actions.map((each) => row("td", clock(each.seconds), each.kind, detailOf(each.detail)));
  const table = el("table", el("thead", row("th", "Time", "Action", "Detail")), el("tbody", rows));
  openDialog("log", `What was done for topic ${task.topic}`, el("div.scroll", { tabIndex: 0 }, table));
}

function remove(task) {
  const act = async () => {
    await send("DELETE", `tasks/${task.id}`);
    if (current?.id === task.id) setTask(null);
    await draw();
  };
  if (task.state === "waiting") return act();
  const lost = `Its ${count(task.relevant.length, "relevant shot")} and its log go with it, for good.`;
  confirmDeleting(`Delete topic ${task.topic}?`, lost, act);
}

function shelf(task, picks) {
  const started = task.state !== "waiting";
  const more = ({ currentTarget }) =>
    openMenu(currentTarget, [
      picks.length > 0 && {
        label: "Add its shots to a group…",
        act: () => openMenu(currentTarget, groupEntries(picks)),
      },
      { label: "Delete the topic", act: () => remove(task) },
    ]);
  const exports = () => [
    ...runEntries(task),
    ...(picks.length ? [null, ...exportEntries(picks, task.topic)] : []),
  ];
  const busy = Boolean(current) && current.id !== task.id;
  return el(
    "section.shelf.topic",
    { ariaLabel: `Topic ${task.topic}` },
    el(
      "header.row",
      el("span.quiet.number", task.topic),
      el("h3", { title: task.text }, task.text),
      el("span.gap"),
      task.state === "done" && el("span.quiet", `${task.relevant.length} found in ${clock(task.seconds)}`),
      started && button("Log", () => showLog(task), { kind: "plain" }),
      started && menuButton("Export", exports, { kind: "plain" }),
      task.state !== "done" && button(started ? "Resume" : "Start", () => work(task), { disabled: busy }),
      iconButton("more", "More", more),
    ),
    picks.length > 0 && strip(`Shots found for topic ${task.topic}`, picks, { width: 96 }),
  );
}

async function draw() {
  if (state.view !== "topics") return;
  const tasks = await get("tasks");
  const found = await Promise.all(tasks.map((task) => picksNamed(task.relevant)));
  const none = message(
    "Search against the clock",
    "Add a topic, or import a file of them: JSON, TRECVID XML, or one to a line.",
    "While its clock runs, the shots that you mark relevant make up a TREC run, and what you do is logged.",
  );
  refill(list, tasks.length ? tasks.map((task, at) => shelf(task, found[at])) : none);
  id.value ||= Math.max(0, ...tasks.map((task) => +task.topic || 0)) + 1;
}

export function startTopics() {
  fill(
    byId("topics"),
    el(
      "header.row",
      el("h2", "Topics"),
      el("label.row.quiet", minutes, "minutes each"),
      button("Import…", () => chooseFiles("", false, importTopics)),
      menuButton("Export all", runEntries),
    ),
    el("form.row", { onsubmit: add }, id, text, el("button", "Add")),
    list,
  );
  on("view", draw);
}
