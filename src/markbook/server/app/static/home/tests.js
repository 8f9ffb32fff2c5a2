// @ts-check
// The course's tests, and what she does to the course as a whole.

import { dated, series, t, tn } from "../language.js";
import { byId, element, fill, handling, redraw, written } from "../page.js";
import { address, get, post } from "../requests.js";
import { browse } from "./folders.js";

const isOwnCourse = Boolean(byId("new-test"));
const goTo = (place) => location.assign(address(place.address));

/** @param {ListedTest} test */
function progress({ answers, to_mark: number, is_read }) {
  if (!answers) return element("span.tag", t("No answers yet"));
  if (!number) return element("span.tag.auto", t("All marked"));
  return element(
    "span.tag.review",
    is_read ? t("{number} left to mark", { number }) : t("At most {number} left to mark", { number }),
  );
}

/** @param {ListedTest} test */
function row(test, at) {
  if (test.error)
    return element("li", element("div.grow", written("b", test.file), written("p.notice", test.error)));
  const facts = [
    test.date && dated(test.date),
    series(test.classes),
    !test.answers && test.planned && tn("{number} question", "{number} questions", { number: test.planned }),
    test.students && tn("{number} student", "{number} students", { number: test.students }),
  ];
  const copy = t("A copy of {file}, which counts in its place.", { file: test.copy_of });
  const label = t("Rename {name}", { name: test.name });
  return element(
    "li",
    element(
      "div.grow",
      element("a.text", { id: `test-${at}`, href: address(test.address), dir: "auto" }, test.name),
      written("p.quiet", facts.filter(Boolean).join(" · ")),
      test.copy_of && written("p.quiet", copy),
    ),
    progress(test),
    element("button.plain", { id: `rename-${at}`, "aria-label": label, onclick: () => rename(test) }, t("Rename")),
  );
}

/** @param {Tests} course */
function draw(course) {
  redraw("tests", course.tests, () => fill("tests", course.tests.map(row)));
  byId("tests").hidden = !course.tests.length;
  if (!isOwnCourse) return;
  byId("no-tests").hidden = course.tests.length > 0;
  byId("remove-example").hidden = !course.has_example;
  byId("folder").textContent = course.folder;
  byId("folder-error").textContent = course.error;
}

/** Opens a dialog, and shows in it why what was entered is refused. */
function ask(name, save) {
  const [dialog, form] = [byId(`${name}-dialog`), byId(`${name}-form`)];
  const refused = Object.assign(form.querySelector(".notice"), { hidden: true });
  form.querySelector(".cancel").onclick = () => dialog.close();
  form.onsubmit = handling(() =>
    save(form).then(
      () => dialog.close(),
      (error) => Object.assign(refused, { hidden: false, textContent: error.message }),
    ),
  );
  dialog.showModal();
  return form;
}

/** @param {ListedTest} test */
function rename(test) {
  const form = ask("rename", async ({ test: name, date }) =>
    draw(await post("api/tests/rename", { address: test.address, name: name.value, date: date.value })),
  );
  form.test.value = test.name;
  form.date.value = test.date.slice(0, 10);
  byId("rename-file").textContent = t("Its file is {file}.", { file: test.file });
}

export const tests = { open: async () => draw(await get("api/tests")) };

// Files come and go behind the page's back, and a book that she has just left may still be at work.
const catchUp = () => !document.hidden && byId("page-tests")?.hidden === false && tests.open().catch(() => {});
addEventListener("focus", catchUp);
addEventListener("pageshow", (event) => event.persisted && catchUp());
setInterval(catchUp, 4000);

if (isOwnCourse) {
  byId("new-test").onsubmit = handling(async () => {
    const place = await post("api/tests", { name: byId("new-test").test.value });
    byId("new-test").reset();
    goTo(place);
  });
  byId("try-example").onclick = handling(async () => goTo(await post("api/example", {})));
  byId("remove-example").onclick = handling(async () => {
    if (!confirm(t("Remove the example, with every test and mark in it?"))) return;
    await post("api/example/remove", {});
    await tests.open();
  });
  byId("add-icon").onclick = handling(async () => {
    byId("icon-note").textContent = t("The icon is at {path}.", await post("api/icon", {}));
  });
  byId("change-folder").onclick = handling(async () => {
    const form = ask("folder", async ({ path }) =>
      location.assign((await post("api/folder", { path: path.value })).address),
    );
    await browse(form.path, "folders", "", byId("folder").textContent);
  });
}
