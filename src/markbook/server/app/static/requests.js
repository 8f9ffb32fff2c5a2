// @ts-check
// Talking to the server.

import { t } from "./language.js";
import { element } from "./page.js";

const token = new URLSearchParams(location.search).get("token");

export function address(path, query = {}) {
  const given = Object.entries(query).flatMap(([name, value]) =>
    [value ?? []].flat().map((one) => [name, one]),
  );
  return `${path}?${new URLSearchParams([...given, ["token", token]])}`;
}

async function request(url, options) {
  let response;
  try {
    response = await fetch(url, options);
  } catch {
    throw new Error(
      t("Markbook is not running, so nothing more is being saved. Start it again and open the new address."),
    );
  }
  const body = await response.json().catch(() => ({}));
  if (response.ok) return body;
  const message = body?.error ?? t("Something went wrong. Try again, or start Markbook afresh.");
  throw Object.assign(new Error(message), { status: response.status });
}

export const get = (path, query) => request(address(path, query));
export const post = (path, body) =>
  request(address(path), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

export function postFiles(path, form, limit = Number(document.body.dataset.limit)) {
  const size = [...form.values()].reduce((sum, part) => sum + (part.size ?? 0), 0);
  if (size > limit * 2 ** 20)
    throw new Error(t("Uploads are limited to {megabytes} MB. Add the answers in smaller files.", { megabytes: limit }));
  return request(address(path), { method: "POST", body: form });
}

export function download(file) {
  const bytes = Uint8Array.from(atob(file.content), (letter) => letter.charCodeAt(0));
  const url = URL.createObjectURL(new Blob([bytes]));
  element("a", { href: url, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60000);
}
