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
const openSection = handling(() => showSection(sections, namedSection(sections) ?? "tests"));
addEventListener("hashchange", openSection);
openSection();

const stopWatching = watchModels();
byId("quit").onclick = handling(async () => {
  await post("api/quit", {});
  stopWatching();
  removeEventListener("hashchange", openSection);
  document.body.replaceChildren(byId("after-quitting").content);
});
