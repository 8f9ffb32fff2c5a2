// @ts-check
// Starting a book's page, and moving between its sections.

import { byId, handling } from "./page.js";
import { lookAt } from "./screen.js";
import { address } from "./requests.js";
import { linkTo, namedSection, showSection } from "./sections.js";
import { listeners, state } from "./state.js";
import { finish } from "./book/finish.js";
import { watchModels } from "./home/models.js";
import { files } from "./book/upload.js";
import { marking } from "./marking/marking.js";
import { paper } from "./paper/paper.js";
import { results } from "./results/test.js";

/** @type {import("./sections.js").Sections} */
const sections = { mark: marking, results, finish, files, paper };
if (byId("page-team")) sections.team = (await import("./team/team.js")).team;

function currentSection() {
  const name = namedSection(sections);
  if (!state.screen?.question) return name === "paper" ? name : "files";
  return name ?? "mark";
}

async function openSection() {
  const current = currentSection();
  await showSection(sections, current);
  for (const name of Object.keys(sections))
    linkTo(name).hidden = !state.screen.question && name !== "files" && name !== "paper";
  if (current === "mark") byId("work").focus({ preventScroll: true });
}

listeners.news.push(() => sections[currentSection()].keepUp?.());
addEventListener("hashchange", handling(openSection));

watchModels();
// The book is then closed, so that its file can be moved.
if (byId("home")) addEventListener("pagehide", () => fetch(address("api/leave"), { method: "POST", keepalive: true }));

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
