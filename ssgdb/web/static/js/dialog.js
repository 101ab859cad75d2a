// Modal dialogs. The browser keeps the focus inside, closes on Escape and gives the focus back.

import { button, el, iconButton } from "./dom.js";

export function openDialog(kind, title, ...content) {
  const close = () => dialog.close();
  const heading = el("header.row", el("h2", title), iconButton("close", "Close (Esc)", close));
  const dialog = el(`dialog.${kind}`, { ariaLabel: heading.textContent }, el("div", heading, content));
  dialog.addEventListener("close", () => dialog.remove());
  dialog.onpointerdown = (event) => event.target === dialog && close();
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function confirmDeleting(title, explanation, act) {
  const agree = () => {
    dialog.close();
    return act();
  };
  const choices = [
    button("Keep it", () => dialog.close(), { autofocus: true }),
    button("Delete", agree, { kind: "danger" }),
  ];
  const dialog = openDialog("small", title, el("p", explanation), el("footer.row", choices));
}

/** Ask for one line of text. */
export function ask(title, value, verb, act) {
  const input = el("input", { value, required: true, maxLength: 200, pattern: ".*\\S.*", ariaLabel: title });
  const onsubmit = (event) => {
    event.preventDefault();
    dialog.close();
    return act(input.value);
  };
  const dialog = openDialog("small", title, el("form.row", { onsubmit }, input, el("button.primary", verb)));
  input.focus();
  input.select();
}
