// Short notices at the top of the window, and undoing.

import { button, el, iconButton, withCode } from "./dom.js";

const undoable = [];
let shown = null;

/** Under an open dialog the rest of the page can't be clicked, so what floats goes inside it. */
export const topmost = () => [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;

function show(kind, text, seconds, ...controls) {
  shown?.remove();
  const notice = el(
    `div.notice.${kind}`,
    { popover: "manual", role: kind === "error" ? "alert" : "status" },
    el("span", withCode(text)),
    controls,
    iconButton("close", "Dismiss", () => notice.remove()),
  );
  topmost().append((shown = notice));
  notice.showPopover();
  setTimeout(() => notice.remove(), seconds * 1000);
}

export function tell(text, seconds = 5) {
  show("plain", text, seconds);
}

export function complain(error) {
  show("error", error.message, 15);
}

/** Say what was done, and keep the way back for the notice's button and for Ctrl+Z. */
export function tellUndoable(text, reverse) {
  undoable.push(reverse);
  show("plain", text, 10, button("Undo", undo));
}

export async function undo() {
  const reverse = undoable.pop();
  await reverse?.();
  tell(reverse ? "Undone." : "There is nothing to undo.", 2);
}
