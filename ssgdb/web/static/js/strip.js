// A row of shots that scrolls sideways. Only those in sight exist, so it may hold thousands.

import { el, handleKey } from "./dom.js";
import { setTiles, tile, tileList } from "./tile.js";

const SPARE = 3;

/** `options(pick)` gives each tile's. `strip.point(at)` marks one as current and brings it to the middle. */
export function strip(label, picks, { width = 128, options = () => ({}) } = {}) {
  const step = width + 6;
  const list = Object.assign(tileList("sideways", label), { picks });
  const node = el("div.strip", { tabIndex: -1, onscroll: draw }, list);
  let tiles = new Map();
  let current = -1;
  list.style.setProperty("--tile", `${width}px`);
  list.style.width = `${picks.length * step}px`;

  function draw() {
    const first = Math.max(0, Math.floor(node.scrollLeft / step) - SPARE);
    const shown = picks.slice(first, first + Math.ceil(node.clientWidth / step) + 2 * SPARE + 1);
    tiles = new Map(shown.map((pick) => [pick, tiles.get(pick) ?? tile(pick, options(pick))]));
    for (const [pick, each] of tiles) each.ariaCurrent = pick === picks[current] ? "true" : null;
    list.style.paddingLeft = `${first * step}px`;
    setTiles(list, [...tiles.values()]);
  }

  function centre(at) {
    node.scrollLeft = (at + 0.5) * step - node.clientWidth / 2;
    draw();
    return tiles.get(picks[at]);
  }

  node.point = (at) => centre((current = at));
  node.onkeydown = (event) =>
    handleKey(event, { Home: () => centre(0).focus(), End: () => centre(picks.length - 1).focus() });
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(node);
  return node;
}
