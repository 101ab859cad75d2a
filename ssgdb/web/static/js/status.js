// What the collection holds and what is built, so that the page offers only what will work.

import { get } from "./api.js";
import { message } from "./dom.js";
import { emit } from "./events.js";

export let status = null;

export async function refreshStatus() {
  const fresh = await get("status");
  if (JSON.stringify(fresh) === JSON.stringify(status)) return;
  status = fresh;
  emit("status");
}

/** The names of the graphs or methods that cover at least one video. */
export function built(kind) {
  return (status?.coverage ?? [])
    .filter((each) => each.kind === kind && each.videos)
    .map((each) => each.name);
}

/** Whether a method, written METHOD or METHOD/FEATURE, works from "text" or from "examples". */
export function uses(method, part) {
  return status?.uses[method.split("/")[0]]?.includes(part) ?? true;
}

export function emptyCollection() {
  return message(
    "There are no videos yet",
    "In a terminal, add a folder of them with `ssgdb ingest FOLDER`, or try three short clips with `ssgdb demo`.",
    "This page will notice when they are in.",
  );
}
