// Sending decisions, saying what came of them, and undoing them.

import { $, on, redraw, request, whenDrawn } from "./page.js";
import { pickPerson } from "./choices.js";
import { clearSelection, selection } from "./selection.js";

const toast = $("#toast");
const toastUndo = $("button", toast);
/** By decision: how many steps it took, and the page that it was made on. */
const made = new Map();
let queue = Promise.resolve();
let pressed = false;
let fading, polling;

function say(message, { failed = false, undoable = false } = {}) {
  $("span", toast).textContent = message;
  toastUndo.hidden = !undoable;
  toast.className = `toast${message ? " shown" : ""}${failed ? " failed" : ""}`;
  clearTimeout(fading);
  if (message) fading = setTimeout(say, failed ? 15000 : 7000, "");
}

/** One task at a time, in the order given. Resolves to whether it succeeded. */
export function inTurn(task) {
  queue = queue
    .then(task)
    .then(() => true)
    .catch((error) => (say(error.message, { failed: true }), false));
  return queue;
}

async function send(action, values, then) {
  const body = JSON.stringify(values);
  const headers = { "Content-Type": "application/json" };
  let outcome;
  try {
    // A name is saved on leaving its field, which may be by a link to another page.
    const reply = await request(`/do/${action}`, { method: "POST", headers, body, keepalive: true });
    outcome = await reply.json();
  } catch (error) {
    // The page may be out of date, if another tab or a scan got there first.
    if (error.status) await redraw();
    throw error;
  }
  if (outcome.undo) made.set(outcome.undo.decision, { ...outcome.undo, address: location.href });
  if (values.faces || values.people) clearSelection();
  await redraw(then?.replace("{person}", outcome.person));
  say(outcome.message, { undoable: Boolean(outcome.undo) });
}

/** `then` is the address to show afterwards, if not this one. */
export const act = (action, values, then) => inTurn(() => send(action, values, then));

function undo() {
  inTurn(() => {
    const decision = Number($("#undo").dataset.decision);
    if (!decision) return say("There is nothing to undo.");
    const { steps, address } = made.get(decision) ?? {};
    return send("undo", { decision, steps }, address);
  });
}

on("click", "#undo, #toast button", undo);

on("click", "[data-do]", async (button) => {
  // A double click would decide twice, or answer a question that has not been shown yet.
  if (pressed) return;
  const { do: action, ask, then } = button.dataset;
  const values = JSON.parse(button.dataset.send);
  const bar = button.closest("#bar");
  if (bar) values[bar.dataset.of] = selection();
  if (ask && (values.to = await pickPerson(ask, values.person)) === undefined) return;
  pressed = true;
  await act(action, values, then);
  pressed = false;
});

on("click", "[data-in-place]", (link, event) => {
  event.preventDefault();
  if (!pressed) inTurn(() => redraw(link.href));
});

on("submit", "[data-submit]", (form, event) => {
  event.preventDefault();
  act(form.dataset.submit, Object.fromEntries(new FormData(form)));
});

// Back may bring the page from the browser's memory, as it was before the latest changes.
addEventListener("pageshow", (event) => event.persisted && inTurn(() => redraw()));

whenDrawn(() => {
  clearTimeout(polling);
  if ($("[data-poll]")) polling = setTimeout(inTurn, 400, () => redraw());
});
