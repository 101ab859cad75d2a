// Making elements. Text only ever becomes text nodes, so no name, label or subtitle can be taken for markup.

import { icon } from "./icons.js";

export const byId = (id) => document.getElementById(id);

/** `el("p.quiet", {title}, "text", child)`: a tag with classes, perhaps properties, then children. */
export function el(spec, ...rest) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  if (rest[0]?.constructor === Object) Object.assign(node, rest.shift());
  return fill(node, ...rest);
}

/** Replace the children. Lists are flattened, and false or empty ones left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** Like `fill`, but the keyboard keeps its place among the controls. */
export function refill(node, ...children) {
  const controls = () => [...node.querySelectorAll("button, input, select, a, [tabindex='0']")];
  const at = controls().indexOf(document.activeElement);
  fill(node, ...children);
  if (at >= 0) (controls()[at] ?? controls().at(-1))?.focus();
}

export function button(label, onclick, { symbol, kind, ...more } = {}) {
  return el(
    kind ? `button.${kind}` : "button",
    { type: "button", onclick, ...more },
    symbol && icon(symbol),
    label,
  );
}

export function iconButton(symbol, label, onclick, more = {}) {
  return button("", onclick, { symbol, kind: "icon", title: label, ariaLabel: label, ...more });
}

/** What fills a view that is empty, loading or has failed. */
export function message(title, ...details) {
  const paragraphs = details.map((each) => (typeof each === "string" ? el("p", withCode(each)) : each));
  return el("div.message", el("h2", title), paragraphs);
}

/** The server's messages put commands between backticks. */
export function withCode(text) {
  return text.split("`").map((part, at) => (at % 2 ? el("code", part) : part));
}

export function chooseFiles(accept, multiple, use) {
  const input = el("input", { type: "file", accept, multiple, onchange: () => use([...input.files]) });
  input.click();
}

/** Put the keyboard on the shots of the view that is showing. */
export function focusShots() {
  document.querySelector(".view:not([hidden]) .scroll .tile[tabindex='0']")?.focus();
}

/** Follow a press until it is let go. `move` gets how far the pointer has come, and `done` whether it moved. */
export function follow(press, move, done) {
  const node = press.currentTarget;
  const stop = new AbortController();
  let moved = false;
  const onMove = (event) => {
    const [dx, dy] = [event.clientX - press.clientX, event.clientY - press.clientY];
    if (!moved && Math.hypot(dx, dy) < 4) return;
    // Captured only now, so that a plain click still reaches what is under the pointer.
    node.setPointerCapture(press.pointerId);
    moved = true;
    move(dx, dy);
  };
  const onEnd = () => {
    stop.abort();
    done?.(moved);
  };
  addEventListener("pointermove", onMove, { signal: stop.signal });
  for (const name of ["pointerup", "pointercancel"]) addEventListener(name, onEnd, { signal: stop.signal });
}

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Run the key's handler, if it has one. Shortcuts of the browser, and typing, are left alone. */
export function handleKey(event, handlers) {
  const handler = handlers[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  if (!handler || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (isTyping(event)) return;
  event.preventDefault();
  handler();
}

export const isTyping = (event) => event.target.matches("select, input:not([type=range], [type=checkbox])");

/** Handlers for the four arrow keys, each calling `step(dx, dy)`. */
export function arrowKeys(step) {
  return Object.fromEntries(Object.entries(ARROWS).map(([key, way]) => [key, () => step(...way)]));
}
