// What every section uses: building elements, and talking to the server.
"use strict";

const token = new URLSearchParams(location.search).get("token");
const byId = (id) => document.getElementById(id);
const sections = {};

// Text only ever becomes a text node, so nothing that a student wrote is read as HTML.
function element(spec, ...contents) {
  const [tag, ...classes] = spec.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  if (tag === "button") made.type = "button";
  if (contents[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(contents.shift())) {
      if (name.startsWith("on") || name === "value") made[name] = value;
      else if (value !== null && value !== undefined) made.setAttribute(name, value);
    }
  }
  made.append(...present(contents));
  return made;
}

const present = (contents) =>
  contents.flat(3).filter((part) => part !== null && part !== undefined && part !== false);
const written = (spec, text) => element(`${spec}.text`, { dir: "auto" }, text);
const keyHint = (name) => element("kbd", { "aria-hidden": "true" }, name);

// Replaces what an element holds, and gives the focus back to the control of the same id.
function fill(id, ...contents) {
  const target = byId(id);
  const focused = target.contains(document.activeElement) ? document.activeElement.id : null;
  target.replaceChildren(...present(contents));
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

function table(headers, rows) {
  const head = element(
    "tr",
    headers.map((header) => element("th", { scope: "col" }, header)),
  );
  const cell = (content) => written(String(content).length > 24 ? "td" : "td.short", content);
  const body = rows.map((row) => element("tr", row.map(cell)));
  return element("div.scroll", element("table", element("thead", head), element("tbody", body)));
}

const points = (value) =>
  value === null || value === undefined ? "–" : String(Math.round(value * 100) / 100);
const outOf = (value, maximum) => `${points(value)} / ${points(maximum)}`;
const percent = (share, digits = 0) => `${Number((100 * share).toFixed(digits))}%`;
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const shortened = (text, most) => ([...text].length > most ? `${[...text].slice(0, most).join("")}…` : text);
const notices = (sentences) => sentences.map((sentence) => element("p.notice", sentence));
const STATUS_WORDS = { teacher: "Your mark", auto: "Automatic", review: "To mark" };

function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== null);
  return `${path}?${new URLSearchParams([...given, ["token", token]])}`;
}

async function request(url, options) {
  let response;
  try {
    response = await fetch(url, options);
  } catch {
    throw new Error(
      "Markbook is not running, so nothing more is being saved. Start it again and open the new address.",
    );
  }
  const body = await response.json().catch(() => ({}));
  if (response.ok) return body;
  const message = body.error ?? body.detail ?? "Something went wrong. The terminal may say what.";
  throw Object.assign(new Error(message), { status: response.status });
}

const get = (path, query) => request(address(path, query));
const post = (path, body) =>
  request(address(path), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

function postFiles(path, form) {
  const limit = Number(byId("limit").textContent);
  const size = [...form.values()].reduce((sum, part) => sum + (part.size ?? 0), 0);
  if (size > limit * 2 ** 20)
    throw new Error(`Uploads are limited to ${limit} MB. Give larger files on the command line.`);
  return request(address(path), { method: "POST", body: form });
}

function complain(message) {
  const dismiss = element("button", { onclick: () => complain(null) }, "Dismiss");
  fill("alert", message ? element("div", element("span", message), dismiss) : null);
}

// A handler for an event: it shows any failure, and a button that started it cannot start it twice.
function handling(work) {
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
    const button = event?.submitter ?? event?.target?.closest?.("button");
    if (button?.ariaBusy === "true") return;
    if (button) button.ariaBusy = "true";
    complain(null);
    try {
      await work(event);
    } catch (error) {
      complain(error.message);
    } finally {
      if (button) button.ariaBusy = null;
    }
  };
}

function download(file) {
  const bytes = Uint8Array.from(atob(file.content), (letter) => letter.charCodeAt(0));
  const url = URL.createObjectURL(new Blob([bytes]));
  element("a", { href: url, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60000);
}
