// Looking shots and videos up.

import { get, send } from "./api.js";

const KEPT_VIDEOS = 30;
const ofVideo = new Map();

/** A video's shots. `among` is one that must be there; if it is not, the video has been cut anew. */
export async function shotsOf(video, among) {
  const kept = among && (await ofVideo.get(video)?.catch(() => null));
  if (kept?.some((shot) => shot.id === among.id)) return kept;
  const fresh = get("shots", { video });
  ofVideo.set(video, fresh);
  if (ofVideo.size > KEPT_VIDEOS) ofVideo.delete(ofVideo.keys().next().value);
  return fresh;
}

/** Shots by name, as picks: a pick is a `shot` with perhaps the `time` in it that was picked. */
export async function picksNamed(names) {
  return names.length ? (await send("POST", "shots", names)).map((shot) => ({ shot })) : [];
}

export async function shotNamed(name) {
  return (await picksNamed([name]))[0].shot;
}

export async function videoNamed(name) {
  return (await get("videos", { name }))[0];
}

export const namesOf = (picks) => picks.map((pick) => pick.shot.name);

/** The position of the shot on screen at a time. */
export function shotAt(shots, time) {
  return Math.max(
    0,
    shots.findLastIndex((shot) => shot.start <= time),
  );
}

/** At most `most` of the items, evenly spaced. */
export function spread(items, most) {
  if (items.length <= most) return items;
  return Array.from({ length: most }, (_, at) => items[Math.floor(((at + 0.5) * items.length) / most)]);
}
