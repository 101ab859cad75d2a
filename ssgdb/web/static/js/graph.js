// A shot's neighbours in each graph, to walk along.

import { findSimilar, play, showGraph } from "./actions.js";
import { go, state } from "./address.js";
import { get } from "./api.js";
import { button, byId, el, fill, message } from "./dom.js";
import { on } from "./events.js";
import { clock, count } from "./format.js";
import { shotNamed } from "./shots.js";
import { strip } from "./strip.js";
import { log } from "./task.js";
import { tile, tileList } from "./tile.js";

const view = byId("graph");
let shown = "";
let incoming = false;
let trail = [];

function weightBadge({ weight }) {
  const bar = el("span.weight");
  bar.style.width = `${100 * weight}%`;
  return { caption: true, badge: [bar, el("span.badge", { title: "The edge's weight" }, weight.toFixed(2))] };
}

function row({ graph, total, neighbours }) {
  const picks = neighbours.map((each) => ({ ...each, open: showGraph }));
  const size = picks.length < total ? `heaviest ${picks.length} of ${total}` : count(total, "edge");
  return el(
    "section.shelf",
    el("header.row", el("h3", graph), el("span.quiet", size)),
    strip(`Neighbours in ${graph}`, picks, { width: 148, options: weightBadge }),
  );
}

function heading(shot) {
  const pick = { shot };
  const direction = (label, value) =>
    button(label, () => ((incoming = value), draw()), { ariaPressed: String(incoming === value) });
  const steps = trail.slice(-7, -1).map((each) => tile({ shot: each, open: showGraph }));
  return el(
    "header.centre",
    tileList("single", "The shot", [tile(pick)]),
    el(
      "div",
      el("h2", shot.name, el("span.quiet", ` · ${clock(shot.start)}–${clock(shot.end)}`)),
      el("p.quiet", "Click a neighbour to walk to it."),
      el(
        "div.row",
        el("div.segments", direction("Edges out", false), direction("Edges in", true)),
        button("Play", () => play(pick), { symbol: "play" }),
        button("Find similar", () => findSimilar([pick]), { symbol: "search" }),
        button("Back to search", () => go({ view: "search", at: "" }), { kind: "plain" }),
      ),
      steps.length > 0 &&
        el("div.row", el("span.quiet", "Came by"), tileList("trail", "The way here", steps)),
    ),
  );
}

async function draw() {
  const name = shown;
  view.ariaBusy = "true";
  try {
    const [shot, graphs] = await Promise.all([shotNamed(name), get("neighbours", { shot: name, incoming })]);
    if (name !== shown) return;
    log("graph", { shot: name, incoming });
    const known = trail.findIndex((each) => each.id === shot.id);
    trail = [...(known < 0 ? trail : trail.slice(0, known)), shot];
    graphs.sort((a, b) => b.neighbours[0].weight - a.neighbours[0].weight);
    const none = message(
      "This shot has no edges here",
      "Nothing resembles it, or `ssgdb build` has yet to run.",
    );
    fill(view, heading(shot), el("div.scroll", graphs.length ? graphs.map(row) : none));
    if (document.activeElement === document.body) view.querySelector(".tile").focus();
  } catch (error) {
    if (name === shown) fill(view, message("The graph could not be shown", error.message));
  } finally {
    view.ariaBusy = null;
  }
}

export function startGraph() {
  on("address", () => {
    const wanted = state.view === "graph" ? state.at : "";
    if (wanted === shown) return;
    shown = wanted;
    if (wanted) return draw();
    trail = [];
    fill(view);
  });
}
