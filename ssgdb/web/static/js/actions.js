// What can be done with some shots, wherever on the page they are: the entries of menus.

import { NO_QUERY, go, search, state } from "./address.js";
import { download } from "./api.js";
import { count } from "./format.js";
import { addToGroup, groups, newGroup, titleOf } from "./groups.js";
import { tell } from "./notices.js";
import { namesOf, spread } from "./shots.js";
import { built, uses } from "./status.js";
import { log } from "./task.js";

const MOST_EXAMPLES = 20;
const MOST_WORDS = 80;
const FORMATS = {
  csv: "Spreadsheet (CSV)",
  edl: "Edit decision list (EDL)",
  otio: "OpenTimelineIO",
  trecvid: "TRECVID run (XML)",
  clips: "Cut clips (zip)",
};

/** The paper's ways for shots to be alike, as METHOD/FEATURE. */
export const LIKENESSES = {
  "lowlevel/colour_layout": "colour layout",
  "lowlevel/homogeneous_texture": "texture",
  "lowlevel/edge_histogram": "edges",
};

export function play({ shot, time }) {
  // Someone who hit a moment deep in a long shot wants that moment, with a run-up.
  const t = time - shot.start > 5 ? (time - 2).toFixed(2) : "";
  go({ play: shot.name, t }, { note: "opened the player" });
}

export function showGraph({ shot }) {
  go({ view: "graph", at: shot.name, play: "", t: "" });
}

export function examplesOf(picks) {
  if (picks.length > MOST_EXAMPLES) tell(`Using ${MOST_EXAMPLES} of the ${picks.length} shots as examples.`);
  return spread(picks, MOST_EXAMPLES).map(({ shot, time }) => ({
    shot: shot.name,
    time: time == null ? null : +time.toFixed(2),
    box: null,
  }));
}

export function addExamples(examples) {
  const distinct = new Map([...state.like, ...examples].map((each) => [JSON.stringify(each), each]));
  search({ like: [...distinct.values()], method: uses(state.method, "examples") ? state.method : "auto" });
}

export function findSimilar(picks, method = "auto") {
  search({ ...NO_QUERY, like: examplesOf(picks), method });
}

export function similarEntries(picks) {
  const methods = built("method");
  // Quotation marks would ask for a phrase.
  const words = picks.flatMap((pick) => pick.shot.words.match(/[^\s"“”„«»]+/g) ?? []);
  const byWords = () => search({ ...NO_QUERY, q: spread(words, MOST_WORDS).join(" "), method: "speech" });
  return [
    { label: "By everything", act: () => findSimilar(picks) },
    ...Object.entries(methods.includes("lowlevel") ? LIKENESSES : {}).map(([method, name]) => ({
      label: `By ${name}`,
      act: () => findSimilar(picks, method),
    })),
    methods.includes("speech") && { label: "By spoken words", act: byWords, disabled: !words.length },
  ];
}

export function groupEntries(picks) {
  return [
    ...[...groups.values()]
      .reverse()
      .map((group) => ({ label: titleOf(group), act: () => addToGroup(group, picks) })),
    groups.size > 0 && null,
    { label: "New group…", act: () => newGroup(picks) },
  ];
}

export function exportEntries(picks, title) {
  const scores = picks.every((pick) => pick.rank) ? picks.map((pick) => pick.score) : null;
  const save = async (format) => {
    log("export", { format, shots: picks.length });
    if (format === "clips") tell(`Cutting ${count(picks.length, "clip")}…`, 600);
    await download("export", { body: { shots: namesOf(picks), scores, format, title: title || "shots" } });
    tell(`Exported ${count(picks.length, "shot")}.`);
  };
  return Object.entries(FORMATS).map(([format, label]) => ({ label, act: () => save(format) }));
}
