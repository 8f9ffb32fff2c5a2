// @ts-check
// Whose script each is: the name as it was written beside the student matched to it, for a whole class at once.

import { byName, series, t } from "../language.js";
import { byId, element, fill } from "../page.js";
import { address, get, post, postFiles } from "../requests.js";
import { openScript } from "./pages.js";

/** Resolves when she closes it. */
export async function openOwners(stack) {
  const [dialog, path] = [byId("owners"), `api/paper/stacks/${stack}/owners`];
  /** @type {Owners} */
  let view = await get(path);
  /** @type {Map<number, string>} Her own choices. A doubtful match is only offered. */
  const picked = new Map();
  const chosenFor = (one) => picked.get(one.script) ?? (one.is_sure ? one.student : "");
  const wordsFor = (key, name) => (key === name ? name : `${name} (${key})`);

  const attempt = (work) => async (event) => {
    event.preventDefault();
    try {
      await work(event);
    } catch (error) {
      fill("owners-said", element("span.notice.bad", error.message));
    }
  };

  /** @param {Owner} one */
  function row(one) {
    const [names, chosen] = [new Map(view.students), chosenFor(one)];
    const taken = new Set(view.scripts.filter((other) => other !== one).map(chosenFor));
    const pick = (student) => (picked.set(one.script, student), drawRows());
    const offers = chosen ? [] : [one.student, ...one.others].filter((key) => key && !taken.has(key));
    const isDouble = chosen && taken.has(chosen);
    const options = [["", ""], ...view.students].map(([value, name]) =>
      element("option", { value, selected: value === chosen ? "" : null }, value ? wordsFor(value, name) : t("Not known yet")),
    );
    if (one.is_named) options.shift();
    const look = async () => (await openScript(one.script), (view = await get(path)), drawRows());
    return element(
      chosen && !isDouble ? "tr" : "tr.doubtful",
      element(
        "td",
        element("button.plain", { onclick: attempt(look) }, one.is_named ? t("Script {number}", { number: one.script }) : one.shown),
      ),
      element(
        "td",
        one.has_name_box
          ? element("img", {
              src: address(`api/paper/scripts/${one.script}/name`, { version: one.version }),
              alt: t("The name as it was written"),
            })
          : element("span.quiet", t("No name was found. Open the script to look.")),
      ),
      element(
        "td",
        element(
          "select",
          { id: `owner-${one.script}`, "aria-label": t("Whose is script {number}?", { number: one.script }), onchange: ({ target }) => pick(target.value) },
          options,
        ),
        element(
          "div.choices",
          isDouble && element("span.quiet", t("Another script has this student too.")),
          offers.length > 0 && element("span.quiet", t("Perhaps:")),
          offers.map((key) => element("button.plain", { onclick: () => pick(key) }, names.get(key ?? ""))),
        ),
      ),
    );
  }

  function drawRows() {
    view.students.sort(([, one], [, other]) => byName(one, other));
    const chosen = view.scripts.map(chosenFor).filter(Boolean);
    const without = view.students.filter(([key]) => !chosen.includes(key)).map(([, name]) => name);
    fill("owner-rows", view.students.length > 0 && view.scripts.map(row));
    fill("owners-without", without.length > 0 && without.length <= 40 && t("With no script here: {students}.", { students: series(without) }));
    fill("confirm-owners", t("Confirm {chosen} of {scripts}", { chosen: chosen.length, scripts: view.scripts.length }));
    fill("owners-said");
    byId("confirm-owners").disabled = !chosen.length;
  }

  async function addStudents({ target }) {
    const form = new FormData(target);
    if (!target.elements.file.files.length) form.delete("file");
    await postFiles("api/paper/class-list", form);
    view = await get(path);
    draw();
  }

  async function confirm() {
    const chosen = view.scripts.filter(chosenFor).map((one) => [one.script, chosenFor(one)]);
    await post(path, { students: Object.fromEntries(chosen) });
    dialog.close();
  }

  function draw() {
    const list = element(
      "form",
      { onsubmit: attempt(addStudents) },
      element(
        "label",
        t("Paste or type a student to a line, with their number if they have one"),
        element("textarea", { name: "text", id: "class-list", rows: 4, dir: "auto" }),
      ),
      element("label", t("Or choose a spreadsheet"), element("input", { type: "file", name: "file" })),
      element("button", { type: "submit", id: "add-students" }, t("Add these students")),
    );
    fill(
      "owners",
      element(
        "div.stack",
        element("h2", { id: "owners-title" }, t("Whose script is each?")),
        element(
          "details",
          { open: view.students.length ? null : "" },
          element("summary", view.students.length ? t("Add to the class list") : t("First give your class list")),
          list,
        ),
        element("div.scroll", element("table", element("tbody", { id: "owner-rows" }))),
        element("p.quiet.text", { id: "owners-without" }),
        element(
          "footer.row.middle",
          element("button.primary", { id: "confirm-owners", onclick: attempt(confirm) }),
          element("button", { onclick: () => dialog.close() }, t("Cancel")),
          element("span", { id: "owners-said", role: "alert" }),
        ),
      ),
    );
    drawRows();
  }

  draw();
  dialog.showModal();
  return new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
}
