// Menus. An entry is {label, act, key or note, disabled}, a heading as text, or null for a rule.

import { arrowKeys, button, el, handleKey } from "./dom.js";
import { clamp } from "./format.js";
import { icon } from "./icons.js";
import { topmost } from "./notices.js";

export function openMenu(anchor, entries) {
  const opener = document.activeElement;
  const box = anchor.getBoundingClientRect();
  const close = () => {
    menu.remove();
    opener.focus({ preventScroll: true });
  };
  const shortcuts = {};
  const row = (entry) => {
    if (entry === null) return el("hr");
    if (typeof entry === "string") return el("h3", entry);
    const choose = () => {
      close();
      return entry.act();
    };
    if (entry.key) shortcuts[entry.key] = choose;
    const aside = entry.key?.length === 1 ? entry.key.toUpperCase() : (entry.key ?? entry.note);
    const label = [el("span", entry.label), aside && el("kbd", { ariaHidden: "true" }, aside)];
    return button(label, choose, { role: "menuitem", disabled: Boolean(entry.disabled) });
  };
  const menu = el(
    "div.menu",
    { popover: "auto", role: "menu" },
    entries.filter((each) => each !== false).map(row),
  );
  const items = [...menu.querySelectorAll("button:enabled")];
  const step = (_, by) => items.at((items.indexOf(document.activeElement) + by) % items.length)?.focus();
  menu.onkeydown = (event) => {
    handleKey(event, { ...shortcuts, ...arrowKeys(step), Escape: close, Tab: close });
    event.stopPropagation();
  };
  menu.ontoggle = (event) => event.newState === "closed" && menu.remove();
  topmost().append(menu);
  menu.showPopover();
  const { offsetWidth: width, offsetHeight: height } = menu;
  const top = box.bottom + height + 12 > innerHeight ? box.top - height - 4 : box.bottom + 4;
  menu.style.left = `${clamp(box.left, 8, innerWidth - width - 8)}px`;
  menu.style.top = `${clamp(top, 8, innerHeight - height - 8)}px`;
  items[0]?.focus();
}

export function menuButton(label, entries, more = {}) {
  const open = (event) => openMenu(event.currentTarget, entries());
  return button([label, icon("down")], open, { ariaHasPopup: "menu", ...more });
}
