// Dragging shots from anywhere on the page to whatever accepts them.

import { el } from "./dom.js";
import { count } from "./format.js";
import { select } from "./selection.js";

const TYPE = "application/x-ssgdb-shots";
let dragged = [];

export function startDrag(event, picks) {
  dragged = picks;
  event.dataTransfer.setData(TYPE, "");
  event.dataTransfer.effectAllowed = "copy";
  document.body.classList.add("dragging");
  event.target.addEventListener("dragend", endDrag, { once: true });
  if (picks.length > 1) {
    const label = el("div.drag-label", count(picks.length, "shot"));
    document.body.append(label);
    event.dataTransfer.setDragImage(label, 0, 0);
    setTimeout(() => label.remove());
  }
}

const endDrag = () => document.body.classList.remove("dragging");

/** `drop(picks, event)` is called for shots let go over the node, unless something inside it takes them. */
export function acceptShots(node, drop) {
  node.ondragover = (event) => {
    if (!event.dataTransfer.types.includes(TYPE)) return;
    node.classList.toggle("over", !event.defaultPrevented);
    event.preventDefault();
  };
  node.ondragleave = () => node.classList.remove("over");
  node.ondrop = (event) => {
    node.classList.remove("over");
    if (!event.dataTransfer.types.includes(TYPE) || event.defaultPrevented) return;
    event.preventDefault();
    endDrag();
    select(dragged, false);
    drop(dragged, event);
  };
}

/** Files dropped or pasted anywhere on the page. */
export function acceptFiles(use) {
  const taken = (event, data) => {
    if (!data.files.length) return;
    event.preventDefault();
    use([...data.files]);
  };
  addEventListener(
    "dragover",
    (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(),
  );
  addEventListener("drop", (event) => taken(event, event.dataTransfer));
  addEventListener("paste", (event) => taken(event, event.clipboardData));
}
