// What the search view shows before there is a query: how to start, and some shots to start from.

import { get } from "./api.js";
import { el } from "./dom.js";
import { shotsOf, spread } from "./shots.js";
import { tile, tileList } from "./tile.js";

const [VIDEOS, SHOTS] = [6, 24];
const WAYS = [
  ["Describe it", "Say what is seen, or put what is said in quotes."],
  ["Show it", "Drop or paste a picture, or drag a shot up to the search box."],
  ["Refine it", "Mark results relevant or not, and gather the good ones in groups."],
];

/** With `names`, the shots come from those videos. */
export async function welcome(names) {
  const videos = spread(names.length ? names : (await get("videos")).map((video) => video.name), VIDEOS);
  const lists = await Promise.all(videos.map((video) => shotsOf(video)));
  const shots = lists.flatMap((each) => spread(each, Math.floor(SHOTS / videos.length)));
  return [
    el(
      "div.ways",
      WAYS.map(([title, how]) => el("div", el("h2", title), el("p.quiet", how))),
    ),
    tileList(
      "grid",
      "Some shots of the collection",
      shots.map((shot) => tile({ shot }, { caption: true })),
    ),
  ];
}
