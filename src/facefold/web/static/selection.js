// Selecting in a grid, by click, shift-click and keys.

import { $, $$, on, whenDrawn } from "./page.js";

const picks = () => $$(".pick");
/** The check box that is the grid's one stop for Tab, and its place for when it has gone. */
let current, place = 0;
/** Where a shift-click's run starts. */
let anchor;
let hadFocus = false;

export const selection = () => $$(".pick:checked").map((pick) => Number(pick.value));

export function clearSelection() {
  hadFocus = Boolean(document.activeElement.closest(".pick, #bar"));
  selectAll(false);
}

function selectAll(checked) {
  for (const pick of picks()) pick.checked = checked;
  anchor = undefined;
  showSelection();
}

function showSelection() {
  const bar = $("#bar");
  if (!bar) return;
  const count = selection().length;
  bar.hidden = !count;
  $("#tally").textContent = `${count} selected`;
  for (const button of $$("[data-do]", bar)) {
    const { least = 1, most = Infinity } = button.dataset;
    button.disabled = count < least || count > most;
  }
}

function makeCurrent(pick) {
  current = pick;
  picks().forEach((other, index) => {
    other.tabIndex = other === pick ? 0 : -1;
    if (other === pick) place = index;
  });
}

function setRun(from, to, checked) {
  const all = picks();
  const [first, last] = [all.indexOf(from), all.indexOf(to)].sort((a, b) => a - b);
  for (const pick of all.slice(first, last + 1)) pick.checked = checked;
}

/** Move the focus for an arrow key, Home or End. Returns whether it was one. */
export function steer(event) {
  const all = picks();
  if (!all.length) return false;
  const columns = getComputedStyle($("#grid")).gridTemplateColumns.split(" ").length;
  const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns };
  const step = { ...steps, Home: -all.length, End: all.length }[event.key];
  const inside = event.target.matches(".pick");
  // From outside, only the sideways arrows enter the grid. The others go on scrolling.
  if (!step || (!inside && !["ArrowLeft", "ArrowRight"].includes(event.key))) return false;
  const to = inside ? all[Math.max(0, Math.min(place + step, all.length - 1))] : current;
  if (event.shiftKey) setRun(current, to, true);
  to.focus();
  showSelection();
  return true;
}

/** Note where we were, for coming back and for leafing through the photos. */
function remember() {
  history.replaceState({ selected: selection(), place }, "");
  const photos = $$(".tiles .open").map((link) => link.href);
  sessionStorage.setItem("photos", JSON.stringify(photos));
}

on("focusin", ".pick", makeCurrent);

on("click", ".pick", (pick, event) => {
  if (event.shiftKey && anchor?.isConnected) setRun(anchor, pick, pick.checked);
  anchor = pick;
  pick.focus({ preventScroll: true });
  showSelection();
});

const open = (pick) => $(".open", pick.parentElement).click();
on("dblclick", ".tiles .pick", open);
on("keydown", ".pick", (pick, event) => event.key === "Enter" && open(pick));
on("click", ".open", remember);
on("click", "[data-select]", (button) => selectAll(button.dataset.select === "all"));

if (history.state?.selected) {
  for (const pick of picks()) pick.checked = history.state.selected.includes(Number(pick.value));
  picks()[history.state.place]?.focus({ preventScroll: true });
  history.replaceState(null, "");
}

whenDrawn(() => {
  const all = picks();
  makeCurrent(current?.isConnected ? current : all[Math.min(place, all.length - 1)]);
  if (hadFocus) current?.focus({ preventScroll: true });
  hadFocus = false;
  showSelection();
});
