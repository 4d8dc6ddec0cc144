// The server draws every page. After a change it draws the page again, and the new one is
// laid over the old, so that scrolling, focus, half-typed names and loaded pictures all stay.

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

/** Listen on the document, since the elements themselves come and go. */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

/** Now, and whenever the page has been drawn again. */
export function whenDrawn(handle) {
  document.addEventListener("drawn", handle);
  handle();
}

/** `fetch`, with every failure as an error that can be shown. */
export async function request(address, options) {
  const reply = await fetch(address, options).catch(() => {
    throw new Error("facefold is not running. Start “facefold review” again to carry on.");
  });
  if (reply.ok) return reply;
  const message = (await reply.json()).error.replace(/`(facefold [a-z ]+)`/g, "“$1”");
  throw Object.assign(new Error(message), { status: reply.status });
}

let latest = 0;

export async function redraw(address = location.href) {
  const turn = ++latest;
  let text;
  try {
    text = await (await request(address)).text();
  } catch (error) {
    // An undo can remove the very person whose page this is.
    if (error.status === 404 && address !== "/") return redraw("/");
    throw error;
  }
  if (turn !== latest) return;
  const fresh = new DOMParser().parseFromString(text, "text/html");
  history.replaceState(history.state, "", address);
  document.title = fresh.title;
  update($("#page"), $("#page", fresh));
  document.dispatchEvent(new Event("drawn"));
}

function update(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
  } else if (!old.hasAttribute("data-keep")) {
    updateAttributes(old, fresh);
    updateChildren(old, fresh);
  }
}

function updateAttributes(old, fresh) {
  const revalued = old.getAttribute("value") !== fresh.getAttribute("value");
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  if (revalued && old.matches(".name")) old.value = old.defaultValue;
}

function updateChildren(old, fresh) {
  // Not `node.id`: in a form, that may be a field.
  const kind = (node) => `${node.nodeName}#${node.getAttribute?.("id") ?? ""}`;
  const spare = new Map();
  for (const node of old.childNodes) {
    if (!spare.has(kind(node))) spare.set(kind(node), []);
    spare.get(kind(node)).push(node);
  }
  const pairs = [...fresh.childNodes].map((node) => [spare.get(kind(node))?.shift(), node]);
  for (const node of [...spare.values()].flat()) node.remove();
  // Moving an element takes its focus away, so the others are arranged round that one.
  const focused = pairs.find(([match]) => match?.contains(document.activeElement))?.[0];
  let next = old.firstChild;
  for (const [match, node] of pairs) {
    if (match) update(match, node);
    if (match && (match === next || match === focused)) next = match.nextSibling;
    else old.insertBefore(match ?? node, next);
  }
}
