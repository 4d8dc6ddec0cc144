// Naming in place, and searching by name.

import { $, $$, on, redraw, whenDrawn } from "./page.js";
import { act, inTurn } from "./actions.js";
import { Choices, meaning } from "./choices.js";

const list = $("#completions");
const choices = new Choices(list);
/** Fields with typing that has not been sent. */
const edited = new WeakSet();

function close(field) {
  choices.clear(field);
  list.hidden = true;
  field.ariaExpanded = false;
}

async function complete(field) {
  if (!field.value.trim()) return close(field);
  if (!(await choices.fill(field, field.dataset.person))) return;
  list.hidden = !list.children.length;
  field.ariaExpanded = !list.hidden;
  const { left, bottom } = field.getBoundingClientRect();
  const room = document.documentElement.clientWidth - list.offsetWidth - 8;
  list.style.left = `${Math.max(8, Math.min(left, room)) + scrollX}px`;
  list.style.top = `${bottom + scrollY + 4}px`;
  list.scrollIntoView({ block: "nearest" });
}

async function save(field, option) {
  const to = meaning(option, field);
  const person = Number(field.dataset.person);
  const unsent = edited.delete(field);
  close(field);
  if (!unsent || to === field.defaultValue) return;
  const then = field.closest(".profile") ? "/people/{person}" + location.search : undefined;
  const saved = await (to ? act("name", { person, to }, then) : act("unname", { person }));
  // After a failure the text stays for another try.
  if (!saved) edited.add(field);
  else if (!edited.has(field)) field.value = field.defaultValue;
}

/** On to the next person without a name, so that a whole page is named without the mouse. */
function saveAndGoOn(field, option) {
  save(field, option);
  const fields = $$(".name");
  const next = fields.slice(fields.indexOf(field) + 1).find((other) => !other.value);
  if (next) next.focus();
  else field.blur();
}

on("input", ".name", (field) => {
  edited.add(field);
  complete(field);
});

// A quick typist is into the next name before the last is saved, and it may be the same one.
whenDrawn(() => {
  if (edited.has(document.activeElement) && !choices.highlighted) complete(document.activeElement);
});

on("keydown", ".name", (field, event) => {
  if (event.isComposing) return;
  choices.steer(field, event);
  if (event.key === "Enter") saveAndGoOn(field, choices.highlighted);
  if (event.key === "Escape") {
    field.value = field.defaultValue;
    field.blur();
  }
});

on("click", "#completions li", (option) => saveAndGoOn(document.activeElement, option));

// Switching to another window, to look a spelling up, is not leaving the field.
on("focusout", ".name", (field) => document.hasFocus() && save(field));

on("input", ".search", (form) => {
  inTurn(() => redraw(`/?${new URLSearchParams(new FormData(form))}`));
});
