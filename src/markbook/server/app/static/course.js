// @ts-check
// Starting the course's page.

import { handling } from "./page.js";
import { namedSection, showSection } from "./sections.js";
import { bank } from "./bank/bank.js";
import { tests } from "./home/tests.js";
import { term } from "./results/term.js";

const sections = { tests, results: term, bank };
const openSection = handling(() => showSection(sections, namedSection(sections) ?? "tests"));
addEventListener("hashchange", openSection);
openSection();
