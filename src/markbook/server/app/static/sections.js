// @ts-check
// A page's sections, of which the address names one, and its dialogs.

import { byId } from "./page.js";

/** @typedef {Record<string, {open: () => unknown, keepUp?: () => unknown}>} Sections */

/** @type {(sections: Sections) => string | undefined} What follows a slash is the section's own. */
export const namedSection = (sections) =>
  Object.keys(sections).find((name) => name === location.hash.slice(1).split("/")[0]);

/** @type {(name: string) => HTMLElement} */
export const linkTo = (name) => /** @type {any} */ (document.querySelector(`.top a[href="#${name}"]`));

let latest = 0;

/** @type {(sections: Sections, current: string) => Promise<void>} A slow one never covers one chosen since. */
export async function showSection(sections, current) {
  const turn = ++latest;
  await sections[current].open();
  if (turn !== latest) return;
  for (const name of Object.keys(sections)) {
    byId(`page-${name}`).hidden = name !== current;
    linkTo(name).ariaCurrent = name === current ? "page" : null;
  }
}

// Escape closes a dialog only while nothing has been typed or chosen in it. Cancel is there for the rest.
const dialogOf = (event) => event.target.closest?.("dialog");
for (const type of ["input", "change"])
  addEventListener(type, (event) => dialogOf(event)?.open && dialogOf(event).classList.add("edited"), true);
addEventListener("close", (event) => dialogOf(event)?.classList.remove("edited"), true);
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && document.querySelector("dialog[open].edited")) event.preventDefault();
});
