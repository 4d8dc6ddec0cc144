// A list of people under a text field: for completing a name, and in the dialog that asks who.

import { $, $$, on, request } from "./page.js";

export class Choices {
  #turn = 0;

  constructor(list) {
    this.list = list;
    // The field keeps the focus.
    list.addEventListener("mousedown", (event) => event.preventDefault());
  }

  /** Resolves to false if a later call overtook this one. */
  async fill(field, but) {
    const turn = ++this.#turn;
    const query = new URLSearchParams({ search: field.value, ...(but && { but }) });
    const options = await request(`/choices?${query}`).then((reply) => reply.text(), () => "");
    if (turn !== this.#turn) return false;
    this.list.innerHTML = options;
    field.removeAttribute("aria-activedescendant");
    return true;
  }

  clear(field) {
    this.#turn += 1;
    this.list.replaceChildren();
    field.removeAttribute("aria-activedescendant");
  }

  /** Move the highlight, if the key is an arrow. Past either end, nothing is highlighted. */
  steer(field, event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const options = $$("li", this.list);
    const from = options.indexOf(this.highlighted);
    const to = options[from < 0 && step < 0 ? options.length - 1 : from + step];
    for (const option of options) option.setAttribute("aria-selected", option === to);
    if (!to) return field.removeAttribute("aria-activedescendant");
    to.id = `${this.list.id}-${options.indexOf(to)}`;
    field.setAttribute("aria-activedescendant", to.id);
    to.scrollIntoView({ block: "nearest" });
  }

  get highlighted() {
    return $('[aria-selected="true"]', this.list);
  }
}

/** The id of the option's person, or else the typed name. */
export const meaning = (option, field) => Number(option?.dataset.person) || field.value.trim();

const dialog = $("#picker");
const field = $("input", dialog);
const choices = new Choices($("#picker-choices"));
let settle, but;

/** Resolves to an id, a typed name, or undefined if the dialog is cancelled. */
export function pickPerson(question, except) {
  $("h2", dialog).textContent = question;
  field.value = "";
  but = except;
  choices.clear(field);
  dialog.showModal();
  offer();
  return new Promise((resolve) => (settle = resolve));
}

async function offer() {
  if (!(await choices.fill(field, but))) return;
  const typed = field.value.trim();
  const known = $$(".named bdi", dialog).map((name) => name.textContent.toLowerCase());
  if (!typed || known.includes(typed.toLowerCase())) return;
  const option = Object.assign(document.createElement("li"), { className: "new", role: "option" });
  option.textContent = `Use the name “${typed}”`;
  choices.list.append(option);
}

function choose(option) {
  const whom = meaning(option, field);
  if (!whom) return;
  settle(whom);
  dialog.close();
}

field.addEventListener("input", offer);
field.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  choices.steer(field, event);
  if (event.key !== "Enter") return;
  // Or the same key press would reach the button that gets the focus back.
  event.preventDefault();
  choose(choices.highlighted);
});
on("click", "#picker-choices li", choose);
dialog.addEventListener("close", () => dialog.open || settle(undefined));
