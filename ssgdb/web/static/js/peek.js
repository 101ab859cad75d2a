// The bar at the foot: the shots before and after the one pointed at, its words, and why it was found.

import { byId, el, fill } from "./dom.js";
import { on } from "./events.js";
import { clock } from "./format.js";
import { reasonOf } from "./reasons.js";
import { shotsOf } from "./shots.js";
import { log } from "./task.js";
import { tile, tileList } from "./tile.js";

// Long enough that crossing other tiles on the way down to the bar leaves it as it is.
const DELAY = 180;
const bar = byId("peek");
let waiting = 0;
let shown = null;

async function show(pick) {
  shown = pick;
  const { shot } = pick;
  const shots = await shotsOf(shot.video, shot);
  if (shown !== pick) return;
  const at = shots.findIndex((each) => each.id === shot.id);
  const around = [-2, -1, 0, 1, 2].map((step) => shots[at + step]);
  const tiles = around.filter(Boolean).map((each) => {
    const node = tile(each.id === shot.id ? pick : { shot: each });
    node.style.gridColumn = around.indexOf(each) + 1;
    node.ariaCurrent = each.id === shot.id ? "true" : null;
    return node;
  });
  const [before, after] = [around[1]?.words.split(" ").slice(-6).join(" "), around[3]?.words];
  const words = [el("span.quiet", before), " ", shot.words, " ", el("span.quiet", after)];
  fill(
    bar,
    tileList("around", "The shots before and after", tiles),
    el(
      "div.said",
      el("p", el("strong", shot.name), el("span.quiet", ` · ${clock(shot.start)}–${clock(shot.end)}`)),
      el(
        "p.words",
        { dir: "auto" },
        before || shot.words || after ? words : el("span.quiet", "Nothing is said."),
      ),
    ),
    pick.reason && reasonOf(pick),
  );
}

function point(node) {
  clearTimeout(waiting);
  if (!node || node.pick === shown || node.closest("#peek, dialog")) return;
  waiting = setTimeout(() => {
    log("peek", { shot: node.pick.shot.name });
    show(node.pick);
  }, DELAY);
}

export function startPeek() {
  fill(bar, el("p.quiet.hint", "Point at a shot to see the shots around it and what is said."));
  on("pointed", point);
  on("results", ([best]) => document.querySelector(".tile:hover") || show(best));
}
