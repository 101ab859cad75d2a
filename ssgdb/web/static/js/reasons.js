// Saying why a hit is where it is.

import { mediaAddress } from "./api.js";
import { el } from "./dom.js";
import { icon } from "./icons.js";
import { picture } from "./tile.js";

const gains = (hit) => hit.reason.graphs.filter((part) => part.added >= 0.0005);

/** Nearly every hit moves a little. Only those that owe their place to the graphs are marked. */
function owesItsPlace(hit) {
  return gains(hit).length > 0 && (hit.own_rank === null || hit.own_rank >= 1.5 * hit.rank + 2);
}

function headline(hit) {
  if (hit.own_rank === null) return "Found only through the graphs";
  return owesItsPlace(hit) ? `Lifted from rank ${hit.own_rank} to ${hit.rank}` : `Rank ${hit.rank}`;
}

export function badgeOf(hit) {
  if (!owesItsPlace(hit)) return "";
  const [{ graph, sources }] = gains(hit);
  const title = `${headline(hit)}, mostly by its ${graph} edge from ${Object.keys(sources)[0]}`;
  return el("span.badge.lifted", { title }, icon("graph"), `via ${graph}`);
}

/** The hit's own score, and what the three chief graphs added and from which shots. */
export function reasonOf(hit) {
  const parts = gains(hit).slice(0, 3);
  const source = (shot) => el("span.source", { title: shot }, picture(mediaAddress("keyframe", { shot })));
  const row = ({ graph, added, sources }) => [
    el("span", graph),
    el("span.number", `+${added.toFixed(3)}`),
    el("span.row", Object.keys(sources).slice(0, 3).map(source)),
  ];
  return el(
    owesItsPlace(hit) ? "div.reason.lifted" : "div.reason",
    el("p", el("strong", headline(hit)), el("span.quiet", ` · own score ${hit.reason.own.toFixed(3)}`)),
    el("div.parts", parts.map(row)),
    hit.then && el("p.quiet", `Followed by ${hit.then}`),
  );
}
