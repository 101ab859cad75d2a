// The query's examples: shots dragged in, and pictures chosen, dropped or pasted.

import { addExamples } from "./actions.js";
import { search, state } from "./address.js";
import { sendFile } from "./api.js";
import { boxedPicture, drawBox } from "./box.js";
import { button, byId, el, iconButton, refill } from "./dom.js";
import { on } from "./events.js";
import { clock } from "./format.js";
import { icon } from "./icons.js";
import { complain } from "./notices.js";

const MOST_FILES = 20;
let shown = new Map();

/** A file that is no picture is named, and the others are still used. */
export async function addPictures(files) {
  if (files.length > MOST_FILES) throw new Error(`That is ${files.length} files; add ${MOST_FILES} at most.`);
  const examples = [];
  for (const file of files) {
    try {
      examples.push({ ...(await sendFile("uploads", file)), time: null, box: null });
    } catch (error) {
      complain(new Error(error.message.replace(/^the image/, () => file.name)));
    }
  }
  if (examples.length) addExamples(examples);
}

function replace(key, ...others) {
  const like = state.like.flatMap((each) => (JSON.stringify(each) === key ? others : [each]));
  search({ like, method: like.length ? state.method : "auto" });
}

function chip(example, key) {
  const name =
    example.shot ?? (example.video ? `${example.video} at ${clock(example.time)}` : "your picture");
  const label = `Draw a box on ${name}`;
  const edit = () => drawBox(example, (boxed) => replace(key, boxed));
  const open = button(icon("box"), edit, { kind: "picture", title: label, ariaLabel: label });
  // One that has gone keeps its place, so that it can be removed; the search says what is wrong.
  boxedPicture(example).then(
    ({ node }) => open.prepend(node),
    () => open.classList.add("blank"),
  );
  return el(
    "div.example",
    open,
    iconButton("close", `Remove ${name}`, () => replace(key)),
  );
}

function draw() {
  const keyed = state.like.map((example) => [JSON.stringify(example), example]);
  if (keyed.map(([key]) => key).join() === [...shown.keys()].join()) return;
  shown = new Map(keyed.map(([key, example]) => [key, shown.get(key) ?? chip(example, key)]));
  const row = byId("examples");
  if (!shown.size && row.contains(document.activeElement)) byId("text").focus();
  row.hidden = !shown.size;
  refill(
    row,
    [...shown.values()],
    shown.size > 1 && button("Remove all", () => search({ like: [], method: "auto" }), { kind: "plain" }),
    shown.size < 4 && el("span.quiet", "Click an example to draw a box round an object."),
  );
}

export function startExamples() {
  on("address", draw);
}
