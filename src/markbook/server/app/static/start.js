// @ts-check
// Starting the page, and moving between its sections.

import { byId, handling } from "./page.js";
import { lookAt } from "./screen.js";
import { listeners, state } from "./state.js";
import { finish } from "./book/finish.js";
import { students } from "./book/students.js";
import { files } from "./book/upload.js";
import { marking } from "./marking/marking.js";
import { paper } from "./paper/paper.js";

/** @type {Record<string, {open: () => unknown, keepUp?: () => unknown}>} */
const sections = { mark: marking, students, finish, files, paper };
if (byId("page-team")) sections.team = (await import("./team/team.js")).team;

function currentSection() {
  const name = location.hash.slice(1);
  if (!state.screen?.question) return name === "paper" ? name : "files";
  return Object.hasOwn(sections, name) ? name : "mark";
}

async function openSection() {
  const current = currentSection();
  await sections[current].open();
  for (const name of Object.keys(sections)) {
    const link = /** @type {HTMLElement} */ (document.querySelector(`.top a[href="#${name}"]`));
    byId(`page-${name}`).hidden = name !== current;
    link.ariaCurrent = name === current ? "page" : null;
    link.hidden = !state.screen.question && name !== "files" && name !== "paper";
  }
  if (current === "mark") byId("work").focus({ preventScroll: true });
}

listeners.news.push(() => sections[currentSection()].keepUp?.());
addEventListener("hashchange", handling(openSection));

// Escape closes a dialog only while nothing has been typed or chosen in it. Cancel is there for the rest.
const dialogOf = (event) => event.target.closest?.("dialog");
for (const type of ["input", "change"])
  addEventListener(type, (event) => dialogOf(event)?.open && dialogOf(event).classList.add("edited"), true);
addEventListener("close", (event) => dialogOf(event)?.classList.remove("edited"), true);
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && document.querySelector("dialog[open].edited")) event.preventDefault();
});

byId("names").checked = false;
byId("names").onchange = handling(async () => {
  await lookAt({ names: byId("names").checked });
  await openSection();
});
lookAt({}).then(async () => {
  if (!state.screen) return;
  const isEmpty = !state.screen.question;
  const hasScans = paper.hasScans().catch(() => false);
  if (isEmpty) history.replaceState(null, "", (await hasScans) ? "#paper" : "#files");
  await handling(openSection)();
});
