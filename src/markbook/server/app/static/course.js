// @ts-check
// Starting the course's page.

import { byId, handling } from "./page.js";
import { post } from "./requests.js";
import { namedSection, showSection } from "./sections.js";
import { bank } from "./bank/bank.js";
import { watchModels } from "./home/models.js";
import { tests } from "./home/tests.js";
import { term } from "./results/term.js";

const sections = { tests, results: term, bank };
let opening = 0;
const openSection = handling(async () => {
  const turn = ++opening;
  byId("working").hidden = false;
  try {
    await showSection(sections, namedSection(sections) ?? "tests");
  } finally {
    if (turn === opening) byId("working").hidden = true;
  }
});
addEventListener("hashchange", openSection);
openSection();

const stopWatching = watchModels();
byId("quit").onclick = handling(async () => {
  await post("api/quit", {});
  stopWatching();
  removeEventListener("hashchange", openSection);
  document.body.replaceChildren(byId("after-quitting").content);
});
