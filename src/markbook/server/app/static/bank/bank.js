// @ts-check
// The question bank's page: the list of questions, and the next test beside it. Each change is saved at once.

import { byName, t, tn } from "../language.js";
import { numberOf } from "../marking/typing.js";
import { byId, element, fill, handling, notices, percent, points, shortened, written } from "../page.js";
import { address, get, post, postFiles } from "../requests.js";
import { difficultyOf, facts, known, marksOf, particulars, similar } from "./entries.js";

const AT_FIRST = 40; // questions listed
const ANOTHER = "another";

const view = { listed: AT_FIRST, opened: new Set(), loads: 0, editing: /** @type {string | null} */ (null) };

// Which test she is working on outlasts a reload. With none chosen it is the one changed last.
function draft() {
  const chosen = sessionStorage.getItem("draft");
  const { drafts } = known.bank;
  return chosen === ANOTHER ? null : (drafts.find((one) => one.address === chosen) ?? drafts[0] ?? null);
}

/** The draft's address. Its book is made when there is first something to keep in it. */
let starting = /** @type {Promise<string> | null} */ (null);
async function started() {
  const name = byId("draft-name").value.trim() || t("Next test");
  const start = async () => {
    const reply = await post("api/bank/name", { name });
    sessionStorage.setItem("draft", reply.draft);
    await load();
    return reply.draft;
  };
  return draft()?.address ?? (await (starting ??= start().finally(() => (starting = null))));
}

async function load() {
  const turn = ++view.loads;
  /** @type {Bank} */
  const bank = await get("api/bank");
  if (turn !== view.loads) return;
  const isKnown = bank.questions.every((one) => one.measured || known.byKey.has(one.key));
  known.forecast = isKnown && known.forecast ? { ...known.forecast, totals: {} } : null;
  known.bank = bank;
  known.byKey = new Map(bank.questions.map((one) => [one.key, one]));
  draw();
  get("api/bank/forecast")
    .catch((error) => ({ predictions: {}, totals: {}, notices: [error.message] }))
    .then((forecast) => {
      if (turn !== view.loads) return;
      known.forecast = forecast;
      draw();
    });
}

/** @type {(path: string, body: object) => Promise<BankReply>} */
async function save(path, body) {
  const chosen = await started();
  sessionStorage.setItem("draft", chosen);
  fill("draft-said");
  return post(`api/bank/${path}`, { draft: chosen, ...body }).finally(load);
}

const topics = () => [...new Set(known.bank.questions.flatMap((one) => one.topic ?? []))].sort(byName);

function draw() {
  fill("bank-notices", notices([...known.bank.notices, ...(known.forecast?.notices ?? [])]));
  const topic = byId("bank-topic").value;
  const options = () => topics().map((name) => element("option", { value: name }, name));
  fill("bank-topic", element("option", { value: "" }, t("All topics")), options());
  byId("bank-topic").value = topics().includes(topic) ? topic : "";
  fill("bank-topics", options());
  drawDraft();
  drawQuestions();
}

function button(label, id, onclick, attributes = {}) {
  return element("button.plain", { id, onclick: handling(onclick), ...attributes }, label);
}

function drawDraft() {
  const now = draft();
  const keys = now?.keys ?? [];
  fill(
    "draft-chosen",
    known.bank.drafts.map((one) => element("option", { value: one.address }, one.name)),
    element("option", { value: ANOTHER }, t("Another test…")),
  );
  byId("draft-chosen").value = now?.address ?? ANOTHER;
  byId("draft-chosen").hidden = !known.bank.drafts.length;
  if (now && document.activeElement !== byId("draft-name")) byId("draft-name").value = now.name;
  fill("draft-questions", keys.map((key, at) => planned(known.byKey.get(key), at, keys.length)));
  drawTotals(keys, now && known.forecast?.totals[now.address]);
  byId("draft-next").hidden = !keys.length;
  if (!now) return;
  byId("draft-paper").href = address("api/bank/print/questions", { draft: now.address });
  byId("draft-scheme").href = address("api/bank/print/scheme", { draft: now.address });
  byId("draft-files").href = `${address(now.address)}#files`;
  byId("draft-scans").href = `${address(now.address)}#paper`;
}

function planned(question, at, length) {
  const { key } = question;
  const mover = (sign, change, label, isAtEnd) =>
    button(sign, `${change}-${key}`, () => save("change", { key, change }), {
      "aria-label": label,
      title: label,
      disabled: isAtEnd ? "" : null,
    });
  return element(
    "li",
    written("p", shortened(question.text, 200)),
    facts(question),
    similar(question),
    element(
      "div.choices",
      mover("↑", "earlier", t("Move up"), at === 0),
      mover("↓", "later", t("Move down"), at === length - 1),
      button(t("Edit"), `edit-${key}`, () => startTyping(question)),
      button(t("Take out"), `out-${key}`, () => save("change", { key, change: "take out" })),
    ),
  );
}

/** @type {(keys: string[], totals: BankTotals | null | undefined) => void} */
function drawTotals(keys, totals) {
  if (!keys.length) return fill("draft-totals", element("p.quiet", t("Add questions from the bank, or type new ones.")));
  const marks = keys.reduce((sum, key) => sum + (known.byKey.get(key)?.marks ?? 0), 0);
  const size = tn("{number} question, {marks}", "{number} questions, {marks}", { number: keys.length, marks: marksOf(marks) });
  if (!totals) return fill("draft-totals", element("h3", size));
  const round = (value) => points(Number(value.toFixed(totals.marks < 30 ? 1 : 0)));
  const bar = (share, at) => {
    const band = { low: percent(at / totals.bands.length), high: percent((at + 1) / totals.bands.length) };
    const made = element("i", { title: t("{low} to {high} of the marks: {share} of students", { ...band, share: percent(share) }) });
    made.style.height = percent(share / Math.max(...totals.bands));
    return made;
  };
  fill(
    "draft-totals",
    element("h3", size),
    element(
      "div",
      element("div.bands", { role: "img", "aria-label": t("Expected spread of totals") }, totals.bands.map(bar)),
      element("div.spread.quiet", element("span", "0"), t("Expected spread of totals"), element("span", points(totals.marks))),
    ),
    element(
      "p",
      t("Expect a mean of {mean} ({mean_low} to {mean_high}), with four students in five between {low} and {high}.", {
        mean: round(totals.mean),
        mean_low: round(totals.mean_low),
        mean_high: round(totals.mean_high),
        low: round(totals.low),
        high: round(totals.high),
      }),
    ),
  );
}

function drawQuestions() {
  const all = known.bank.questions;
  const [sought, topic, order] = ["bank-search", "bank-topic", "bank-order"].map((id) => byId(id).value);
  const has = (one) => [one.text, one.scheme, ...one.references].join("\n").toLowerCase().includes(sought.trim().toLowerCase());
  const found = all.filter((one) => (!topic || one.topic === topic) && has(one));
  const sign = order === "hardest" ? -1 : 1;
  const latest = (one) => one.uses.at(-1)?.date ?? "9999";
  const place = (one) => sign * (difficultyOf(one)?.value ?? 2 * sign);
  found.sort((a, b) => (order === "latest" ? latest(b).localeCompare(latest(a)) : place(a) - place(b)));
  fill("bank-title", tn("{number} question", "{number} questions", { number: all.length }));
  byId("bank-filters").hidden = !all.length;
  const more = () => {
    view.listed += 5 * AT_FIRST;
    drawQuestions();
  };
  const none = all.length ? t("No question matches.") : t("Each question that you set appears here, with how hard it proved.");
  fill(
    "bank-questions",
    found.slice(0, view.listed).map(listed),
    !found.length && element("p.quiet", none),
    found.length > view.listed && button(t("Show more"), "bank-more", more),
  );
}

/** @type {(question: BankQuestion) => HTMLElement} */
function listed(question) {
  const { key } = question;
  const at = draft()?.keys.indexOf(key) ?? -1;
  const remove = async () => {
    if (confirm(t("Delete this question for good?"))) await post("api/bank/delete", { key }).finally(load);
  };
  const details = element(
    "details",
    { open: view.opened.has(key) ? "" : null, ontoggle: () => view.opened[details.open ? "add" : "delete"](key) },
    element("summary", written("span", question.has_wording ? question.text : `${question.text} · ${question.uses.at(-1)?.test}`)),
    particulars(question),
    question.can_delete && button(t("Delete"), `delete-${key}`, remove),
  );
  const add = element("button", { id: `add-${key}`, onclick: handling(() => save("change", { key, change: "add" })) }, t("Add"));
  const adding = at < 0 ? add : element("span.tag.teacher", t("No. {number}", { number: at + 1 }));
  return element(
    "article",
    element("div", details, facts(question), at < 0 && similar(question)),
    question.has_wording ? adding : element("span.quiet", t("No wording")),
  );
}

// What she is typing is kept by the tab until it is saved or cancelled.
const typed = () => Object.fromEntries(new FormData(byId("bank-typed")));

function showTyping(key, values) {
  view.editing = key;
  byId("bank-typed").reset();
  for (const [name, value] of Object.entries(values)) byId("bank-typed").elements[name].value = value ?? "";
  fill("bank-typed-error");
  byId("bank-typing").showModal();
}

/** @type {(question: BankQuestion) => void} */
function startTyping({ key, text, marks, topic, references, scheme, distractors }) {
  showTyping(key, { question: text, marks, topic, reference: references[0], scheme, distractors: distractors.join("\n") });
}

/** A dialog hides the page's own alerts, so it shows its errors itself and stays open. */
const submitting = (form, work) =>
  handling(async () => {
    try {
      await work();
      byId(form).closest("dialog").close();
    } catch (error) {
      fill(`${form}-error`, element("p.notice.bad", error.message));
    }
  });

function startChoosing() {
  const tick = (name) => element("label.inline", element("input", { type: "checkbox", name: "topic", value: name }), name);
  fill("bank-wanted-topics", topics().map(tick));
  byId("bank-wanted-from").hidden = !topics().length;
  fill("bank-wanted-error");
  byId("bank-choosing").showModal();
}

async function chooseQuestions() {
  const form = new FormData(byId("bank-wanted"));
  const wanted = { count: numberOf(form.get("count")), difficulty: numberOf(form.get("difficulty")) / 100 };
  fill("draft-said", notices((await save("choose", { ...wanted, topics: form.getAll("topic") })).said));
}

async function importQuestions() {
  const form = new FormData();
  for (const file of byId("bank-files").files) form.append("files", file);
  byId("bank-files").value = "";
  form.append("draft", await started());
  fill("bank-said");
  fill("bank-said", notices((await postFiles("api/bank/import", form).finally(load)).said));
}

export const bank = {
  async open() {
    await load();
    const unsaved = JSON.parse(sessionStorage.getItem("typing") ?? "null");
    // Its section is shown only once this has returned.
    if (unsaved) setTimeout(() => showTyping(known.byKey.has(unsaved.key) ? unsaved.key : null, unsaved.values));
  },
};

byId("draft-chosen").onchange = () => {
  sessionStorage.setItem("draft", byId("draft-chosen").value);
  byId("draft-name").value = "";
  fill("draft-said");
  draw();
};
byId("draft-name").onchange = handling(() => {
  const name = byId("draft-name").value.trim();
  return name && (draft() ? save("name", { name }) : started());
});
for (const id of ["bank-search", "bank-topic", "bank-order"]) byId(id).oninput = drawQuestions;
byId("bank-import").onclick = () => byId("bank-files").click();
byId("bank-files").onchange = handling(importQuestions);
byId("bank-type").onclick = () => showTyping(null, {});
byId("bank-typed").oninput = () => sessionStorage.setItem("typing", JSON.stringify({ key: view.editing, values: typed() }));
byId("bank-typed").onsubmit = submitting("bank-typed", () =>
  save("type", { key: view.editing, ...typed(), marks: numberOf(typed().marks) }),
);
byId("bank-typing").onclose = () => sessionStorage.removeItem("typing");
byId("bank-typed-cancel").onclick = () => byId("bank-typing").close();
byId("bank-choose").onclick = startChoosing;
byId("bank-wanted").onsubmit = submitting("bank-wanted", chooseQuestions);
byId("bank-wanted-cancel").onclick = () => byId("bank-choosing").close();
