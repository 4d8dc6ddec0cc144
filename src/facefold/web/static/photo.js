// A photo: its boxes, drawing another, and leafing to the next.

import { $, $$, on, request, whenDrawn } from "./page.js";
import { act } from "./actions.js";
import { pickPerson } from "./choices.js";

const root = document.documentElement;
const frame = $("#frame");
const sketch = $("#sketch");
const size = frame ? [Number(frame.dataset.width), Number(frame.dataset.height)] : [1, 1];
/** Left, top, width and height of the box being drawn, in pixels of the full-size photo. */
let box;
/** Where the drag began. */
let corner;

const within = (value, least, most) => Math.round(Math.max(least, Math.min(value, most)));

function place(element, area) {
  ["left", "top", "width", "height"].forEach((edge, index) => {
    element.style[edge] = `${(100 * area[index]) / size[index % 2]}%`;
  });
}

function setDrawing(drawing) {
  root.classList.toggle("drawing", drawing);
  $("#draw").ariaPressed = drawing;
  sketch.hidden = !drawing;
  corner = undefined;
  if (!drawing) return;
  const side = Math.ceil(Math.min(...size) / 5);
  setBox(size.map((length) => (length - side) / 2), [side, side]);
  sketch.focus();
}

function setBox(start, extent) {
  extent = extent.map((length, axis) => within(length, 1, size[axis]));
  box = [...start.map((at, axis) => within(at, 0, size[axis] - extent[axis])), ...extent];
  place(sketch, box);
}

function pointAt(event) {
  const { left, top, width, height } = frame.getBoundingClientRect();
  const shares = [(event.clientX - left) / width, (event.clientY - top) / height];
  return shares.map((share, axis) => within(share * size[axis], 0, size[axis]));
}

async function finish() {
  const to = await pickPerson("Who is it?");
  setDrawing(false);
  const where = { photo: Number(frame.dataset.photo), frame: Number(frame.dataset.frame) };
  if (to !== undefined) act("draw", { ...where, box, to });
}

on("click", "#draw", () => setDrawing(sketch.hidden));

on("pointerdown", ".drawing .frame", (_, event) => {
  corner = pointAt(event);
  frame.setPointerCapture(event.pointerId);
});

on("pointermove", ".drawing .frame", (_, event) => {
  if (!corner) return;
  const point = pointAt(event);
  setBox(
    point.map((at, axis) => Math.min(at, corner[axis])),
    point.map((at, axis) => Math.abs(at - corner[axis])),
  );
});

on("pointerup", ".drawing .frame", (_, event) => {
  if (!corner) return;
  const zoom = frame.offsetWidth / size[0];
  const dragged = pointAt(event).every((at, axis) => Math.abs(at - corner[axis]) * zoom > 6);
  corner = undefined;
  if (dragged) finish();
  else setDrawing(true);
});

on("keydown", "#sketch", (_, event) => {
  const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  const way = arrows[event.key];
  if (!way && event.key !== "Enter") return;
  event.preventDefault();
  if (!way) return finish();
  const step = Math.ceil(Math.max(...size) / 100);
  const nudged = (pair) => pair.map((value, axis) => value + step * way[axis]);
  const [start, extent] = [box.slice(0, 2), box.slice(2)];
  if (event.shiftKey) setBox(start, nudged(extent));
  else setBox(nudged(start), extent);
});

for (const [type, lit] of [["pointerover", true], ["pointerout", false]]) {
  on(type, ".cast li", (row) => $(`#${row.id.replace("face", "box")}`)?.classList.toggle("lit", lit));
}

document.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.altKey || event.metaKey || $("dialog[open]")) return;
  if (sketch && !sketch.hidden) return event.key === "Escape" && setDrawing(false);
  const selector = { Escape: "#leave", ArrowLeft: "#leaf a:first-child", ArrowRight: "#leaf a:last-child" };
  if (selector[event.key]) $(selector[event.key]).click();
});

on("click", "#leave", (_, event) => {
  if (!document.referrer.startsWith(location.origin) || history.length < 2) return;
  event.preventDefault();
  history.back();
});

// Leafing replaces the address, so that Back still leads to the grid.
on("click", "#leaf a[href]", (link, event) => {
  event.preventDefault();
  location.replace(link.href);
});

function offerNeighbours() {
  const photos = JSON.parse(sessionStorage.getItem("photos") ?? "[]");
  const here = photos.indexOf(location.href);
  if (here < 0) return;
  $("#leaf").hidden = false;
  $$("#leaf a").forEach((link, index) => {
    const address = photos[here + (index ? 1 : -1)];
    if (address) link.href = address;
  });
}

function explainMissing() {
  root.classList.add("offline");
  request($("img", frame).src).catch((error) => ($("#reason").textContent = error.message));
}

offerNeighbours();
if (frame) {
  root.style.setProperty("--shape", size[0] / size[1]);
  const image = $("img", frame);
  image.addEventListener("error", explainMissing);
  if (image.complete && !image.naturalWidth) explainMissing();
  whenDrawn(() => {
    for (const element of $$("[data-box]")) place(element, element.dataset.box.split(" "));
  });
}
