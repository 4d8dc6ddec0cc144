// Keys and dialogs. A key presses whichever visible control has it as `data-key`.

import { $, $$, on } from "./page.js";
import { steer } from "./selection.js";
import "./actions.js";
import "./naming.js";

function focus(field) {
  field?.focus();
  field?.select();
  return Boolean(field);
}

function press(control) {
  control?.click();
  return Boolean(control);
}

function shortcut(event) {
  const key = event.key.toLowerCase();
  const field = event.target.closest("input:not(.pick, [type=radio])");
  // AltGr, with which many keyboards type brackets, counts as Ctrl and Alt on Windows.
  const command = event.metaKey || (event.ctrlKey && !event.altKey);
  // Straight after Enter the next, empty name field has the focus, and has no typing to undo.
  if (field && !(command && key === "z" && !field.value)) return false;
  if (command ? !"az".includes(key) || event.shiftKey : event.altKey && !"[]".includes(key)) return false;
  if (!command && steer(event)) return true;
  if (event.repeat) return false;
  if (key === "/") return focus($("[type=search]"));
  if (key === "e") return focus($(".name", event.target.closest(".cards li") ?? document));
  if (key === "escape") return press($("#bar:not([hidden]) [data-select=none]"));
  return press($$("[data-key]").find((control) => control.dataset.key === key && shown(control)));
}

const shown = (control) => control.id === "show-keys" || control.getClientRects().length > 0;

document.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || !event.key || $("dialog[open]")) return;
  if (shortcut(event)) event.preventDefault();
});

on("click", "#show-keys", () => $("#keys").showModal());
on("click", "[data-close]", (button) => button.closest("dialog").close());
