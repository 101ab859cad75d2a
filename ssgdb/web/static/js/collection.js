// The videos with their strips of shots, and what is pending or has failed.

import { exportEntries } from "./actions.js";
import { NO_QUERY, search, state } from "./address.js";
import { get } from "./api.js";
import { button, byId, el, fill, message, withCode } from "./dom.js";
import { on } from "./events.js";
import { clock, count } from "./format.js";
import { menuButton } from "./menu.js";
import { focusQuery } from "./query.js";
import { shotsOf } from "./shots.js";
import { emptyCollection, refreshStatus, status } from "./status.js";
import { strip } from "./strip.js";

const [PAGE, MOST_LISTED] = [20, 200];
const filter = el("input", {
  type: "search",
  placeholder: "Filter by name",
  ariaLabel: "Filter videos by name",
});
const [title, problems, list, end] = [el("h2"), el("div.problems"), el("div"), el("div.end")];
const scroller = el("div.scroll", problems, list, end);
const nearing = new IntersectionObserver(onNear, { root: scroller, rootMargin: "300px" });
let videos = null;
let unlisted = [];

function problem(kind, summary, advice, lines) {
  const more =
    lines.length > MOST_LISTED && el("li.quiet", withCode("`ssgdb status --format csv` lists the rest."));
  return (
    lines.length > 0 &&
    el(
      `details.${kind}`,
      { open: Boolean(problems.querySelector(`.${kind}`)?.open) },
      el("summary", el("strong", summary), " ", el("span", withCode(advice))),
      el(
        "ul",
        lines.slice(0, MOST_LISTED).map(([name, why]) => el("li", el("strong", name), " ", why)),
        more,
      ),
    )
  );
}

function drawProblems() {
  const { failures, waiting, queue } = status;
  const [pending, broken] = [status.pending, status.broken_plugins].map(Object.entries);
  const working = queue.running + queue.waiting;
  fill(
    problems,
    problem(
      "failed",
      count(failures.length, "failure"),
      "The next `ssgdb ingest` or `ssgdb build` tries again.",
      failures.map((each) => [each.video ?? "The collection", `${each.step}: ${each.cause}`]),
    ),
    problem("broken", `${count(broken.length, "plugin")} not loaded`, "", broken),
    problem(
      "pending",
      `${count(pending.length, "video")} pending`,
      working
        ? `Workers have ${count(working, "job")} to go.`
        : "If no ingest is running, `ssgdb build` finishes them.",
      pending.map(([name, steps]) => [name, `${count(steps, "step")} to do`]),
    ),
    problem(
      "waiting",
      `${count(waiting.length, "video")} waiting`,
      "Their files are needed: `ssgdb ingest` them.",
      waiting.map((name) => [name, ""]),
    ),
  );
}

function shelf(video) {
  const facts = [
    count(video.shots, "shot"),
    clock(video.duration),
    video.width && `${video.width}×${video.height}`,
  ];
  const place = el("div.strip-place");
  let picks = [];
  const searchIn = () => {
    search({ ...NO_QUERY, in: [video.name] });
    focusQuery();
  };
  const exporting = menuButton("Export", () => exportEntries(picks, video.name), {
    kind: "plain",
    disabled: true,
  });
  const node = el(
    "section.shelf",
    { ariaLabel: video.name },
    el(
      "header.row",
      el("h3", { title: video.path ?? "" }, video.name),
      el("span.quiet", facts.filter(Boolean).join(" · ")),
      !video.path && el("span.chip.warning", "no file"),
      video.loss && el("span.chip.warning", { title: video.loss }, "damaged"),
      el("span.gap"),
      button("Search in it", searchIn, { kind: "plain", symbol: "search" }),
      exporting,
    ),
    place,
  );
  node.load = async () => {
    picks = (await shotsOf(video.name)).map((shot) => ({ shot }));
    exporting.disabled = false;
    fill(place, strip(`Shots of ${video.name}`, picks));
  };
  nearing.observe(node);
  return node;
}

/** Videos are listed, and their shots fetched, only as they come near the window. */
function onNear(entries) {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    nearing.unobserve(target);
    if (target === end) listMore();
    else target.load();
  }
}

function listMore() {
  list.append(...unlisted.splice(0, PAGE).map(shelf));
  if (unlisted.length) nearing.observe(end);
}

function drawList() {
  const wanted = filter.value.trim().toLowerCase().replaceAll(" ", "_");
  unlisted = videos.filter((video) => video.name.toLowerCase().includes(wanted));
  nearing.disconnect();
  fill(title, count(unlisted.length, "video"));
  fill(list, !videos.length ? emptyCollection() : !unlisted.length && message("No video has such a name"));
  listMore();
}

async function update() {
  if (state.view !== "collection") return;
  if (status) drawProblems();
  const fresh = await get("videos");
  if (JSON.stringify(fresh) === JSON.stringify(videos)) return;
  videos = fresh;
  const { scrollTop } = scroller;
  const listed = list.children.length;
  drawList();
  while (unlisted.length && list.children.length < listed) listMore();
  scroller.scrollTop = scrollTop;
}

export function startCollection() {
  filter.oninput = drawList;
  fill(byId("collection"), el("header.row", title, filter), scroller);
  fill(list, message("Loading…"));
  on("status", update);
  on("view", () => state.view === "collection" && Promise.all([update(), refreshStatus()]));
}
