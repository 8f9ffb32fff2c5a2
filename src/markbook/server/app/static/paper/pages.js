// @ts-check
// A script or a blank paper with its regions: drawing one, moving an edge, and saying what each is for.

import { series, t } from "../language.js";
import { byId, element, fill } from "../page.js";
import { address, get, post } from "../requests.js";
import { looking } from "../state.js";
import { withDrawn, withEdgeMoved } from "./regions.js";

const SIDES = [t("Left edge"), t("Top edge"), t("Right edge"), t("Bottom edge")];
const ARROWS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
const A_STEP = 0.005;
const LEAST_DRAWN = 0.012;

const useOf = (region) => (region.kind === "answer" ? `answer ${region.question_id}` : region.kind);
const usedAs = (use) => ({
  kind: use.startsWith("answer ") ? "answer" : use,
  question_id: use.startsWith("answer ") ? use.slice("answer ".length) : null,
  sure: true,
});

/**
 * Each change to a script is saved at once. Resolves when she closes it.
 * @param {number} number
 * @param {string | null} question The one whose answer she is looking for.
 */
export async function openScript(number, question = null) {
  return edit(await get(`api/paper/scripts/${number}`), true, question);
}

/** The boxes are saved together, since every script is then cut again. */
export async function openBoxes(stack) {
  return edit(await get(`api/paper/stacks/${stack}/boxes`), false, null);
}

/** @type {(view: Pages, isScript: boolean, sought: string | null) => Promise<unknown>} */
function edit(view, isScript, sought) {
  const dialog = byId("pages");
  /** @type {Region[][]} */
  let earlier = [];
  let [showsName, shiftsRest, said, isSaving] = [looking.names, true, "", false];
  let drawing = "";
  const path = () => (isScript ? `api/paper/scripts/${view.id}` : `api/paper/stacks/${view.id}`);
  const isWanted = (one) =>
    isScript ? one.is_awaited : !view.regions.some((region) => region.question_id === one.id);
  const wanted = () => view.questions.filter(isWanted);
  /** @param {string | null} first */
  const chooseDrawing = (first = null) =>
    (drawing = `answer ${first ?? (wanted()[0] ?? view.questions[0]).id}`);

  /** One at a time. The page's own alert would be behind the dialog. */
  async function attempt(work) {
    if (isSaving) return drawRegions(view.regions);
    isSaving = true;
    try {
      said = (await work()) ?? "";
    } catch (error) {
      said = error.message;
      if (isScript) view = await get(path()).catch(() => view);
    }
    isSaving = false;
    if (dialog.open) draw();
  }

  const save = (regions, isUndo = false) =>
    attempt(async () => {
      const before = view.regions;
      view = isScript ? await post(`${path()}/regions`, { regions, version: view.version }) : { ...view, regions };
      earlier = isUndo ? earlier.slice(0, -1) : [...earlier, before];
      dialog.classList.toggle("edited", !isScript);
      if (wanted().length) chooseDrawing();
    });

  const turnTo = (number) =>
    attempt(async () => {
      view = await get(`api/paper/scripts/${number}`);
      [earlier, sought] = [[], null];
      chooseDrawing();
      drawLeaves();
      bringIntoView();
    });

  function uses(chosen, attributes, hasStray = false) {
    const options = [
      ...view.questions.map((one) => [`answer ${one.id}`, t("Question {question}", { question: one.id }), one.text]),
      ["name", t("The name")],
      ["other", t("Not an answer")],
      ...(hasStray ? [["stray", t("What is this?")]] : []),
    ].map(([value, words, title]) =>
      element("option", { value, title, selected: value === chosen ? "" : null }, words),
    );
    return element("select", attributes, options);
  }

  /** Calls `onMove` with each place of the pointer on the page, and `onEnd` with what it last gave. */
  function drag(event, page, onMove, onEnd) {
    if (event.button || isSaving) return;
    event.preventDefault();
    const leaf = byId(`leaf-${page}`);
    const share = (value) => Math.min(1, Math.max(0, value));
    const placeOf = ({ clientX, clientY }) => {
      const { left, top, width, height } = leaf.getBoundingClientRect();
      return [share((clientX - left) / width), share((clientY - top) / height)];
    };
    const from = placeOf(event);
    let regions = null;
    leaf.setPointerCapture(event.pointerId);
    leaf.onpointermove = (move) => drawRegions((regions = onMove(placeOf(move), from)) ?? view.regions);
    leaf.onpointerup = leaf.onpointercancel = (end) => {
      leaf.onpointermove = leaf.onpointerup = leaf.onpointercancel = null;
      if (regions && end.type === "pointerup") onEnd(regions);
      else drawRegions(view.regions);
    };
  }

  function startDrawing(event, page) {
    if (event.target.closest("select, button")) return;
    const onMove = ([x, y], [x0, y0]) => {
      const box = [Math.min(x, x0), Math.min(y, y0), Math.max(x, x0), Math.max(y, y0)];
      if (Math.min(box[2] - box[0], box[3] - box[1]) < LEAST_DRAWN) return null;
      return withDrawn(view.regions, /** @type {Region} */ ({ page, box, ...usedAs(drawing) }));
    };
    drag(event, page, onMove, save);
  }

  /** @type {(region: Region, at: number) => HTMLElement} */
  function frame(region, at) {
    const edges = SIDES.map((words, side) =>
      element(`button.edge.edge-${side}`, {
        id: `edge-${at}-${side}`,
        "aria-label": words,
        onpointerdown: (event) =>
          drag(event, region.page, (to) => withEdgeMoved(view.regions, at, side, to[side % 2]), save),
        onkeydown: (event) => {
          if (!(event.key in ARROWS)) return;
          event.preventDefault();
          save(withEdgeMoved(view.regions, at, side, region.box[side] + A_STEP * ARROWS[event.key]));
        },
      }),
    );
    const onchange = ({ target }) =>
      save(view.regions.map((one) => (one === region ? { ...one, ...usedAs(target.value) } : one)));
    const remove = () => save(view.regions.filter((one) => one !== region));
    const isSought = region.kind === "answer" && region.question_id === sought;
    const made = element(
      `div.region.${region.kind === "answer" ? "answering" : region.kind}${region.sure ? "" : ".unsure"}${isSought ? ".sought" : ""}`,
      element(
        "div",
        uses(useOf(region), { id: `use-${at}`, "aria-label": t("What this box is for"), onchange }, region.kind === "stray"),
        element("button", { "aria-label": t("Remove this box"), onclick: remove }, "×"),
      ),
      edges,
    );
    const [left, top, right, bottom] = region.box.map((share) => 100 * Math.min(1, Math.max(0, share)));
    made.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
    made.classList.toggle("small", right - left < 60 && top > 2);
    return made;
  }

  function drawRegions(regions) {
    const frames = regions.map(frame);
    for (const page of view.pages.keys())
      if (byId(`regions-${page}`)) fill(`regions-${page}`, frames.filter((_, at) => regions[at].page === page));
  }

  function pass(isBack) {
    const onclick = () =>
      attempt(async () => {
        await post(`${path()}/pass`, { version: view.version, is_back: isBack, shifts_rest: shiftsRest });
        if (view.pages.length === 1) return dialog.close();
        [view, earlier] = [await get(path()), []];
        drawLeaves();
        return t("The page has been moved.");
      });
    return element("button.plain", { onclick }, isBack ? t("It is the previous student's") : t("It is the next student's"));
  }

  function placing(page) {
    const onchange = ({ target }) =>
      attempt(async () => {
        fill("pages-said", t("Reading the page again…"));
        const paper_page = target.value === "plain" ? null : Number(target.value);
        view = await post(`${path()}/place`, { version: view.version, page, paper_page });
        earlier = [];
        drawLeaves();
      });
    const options = Array.from({ length: view.paper_pages }, (_, value) =>
      element("option", { value }, t("Page {number} of the paper", { number: value + 1 })),
    );
    const none = element("option", { selected: "", disabled: "" }, t("Choose…"));
    const plain = element("option", { value: "plain" }, t("Plain paper, with numbered answers"));
    return element("label.inline", t("It is"), element("select", { onchange }, none, options, plain));
  }

  function drawLeaves() {
    const last = view.pages.length - 1;
    const shifting = () =>
      element(
        "label.inline.shifting",
        element("input", {
          type: "checkbox",
          checked: shiftsRest ? "" : null,
          onchange: ({ target }) => {
            shiftsRest = target.checked;
            for (const box of dialog.querySelectorAll(".shifting input")) box.checked = shiftsRest;
          },
        }),
        t("Later scripts are a page out too"),
      );
    const leaves = view.pages.map((page, at) => {
      const passes = [at === 0 && view.can_pass_back && pass(true), at === last && view.can_pass_on && pass(false)];
      return [
        element(
          "div.row",
          element("h3.grow", t("Page {number}", { number: at + 1 })),
          page.problem && element("span.notice", page.problem),
          page.problem && page.can_be_placed && placing(at),
          passes.some(Boolean) && [passes, shifting()],
        ),
        element(
          "div.leaf",
          { id: `leaf-${at}`, onpointerdown: (event) => startDrawing(event, at) },
          element("img", { id: `picture-${at}`, alt: "", width: page.width || 800, height: page.height || 80 }),
          element("div", { id: `regions-${at}` }),
        ),
      ];
    });
    fill("leaves", leaves);
    drawRegions(view.regions);
  }

  function missing(one) {
    const onclick = () =>
      attempt(async () => {
        await post(`api/paper/answers/${one.answer}`, { version: one.version, text: "" });
        view = await get(path());
        chooseDrawing();
      });
    return element("button", { onclick }, t("Question {question} was not answered", { question: one.id }));
  }

  function draw() {
    const confirm = () => attempt(async () => (await post(`${path()}/boxes`, { regions: view.regions }), dialog.close()));
    const showName = ({ target }) => ((showsName = target.checked), draw());
    const lacking = series(wanted().map((one) => one.id));
    fill(
      "pages-head",
      element(
        "div.row",
        element("h2.grow", { id: "pages-title" }, isScript ? t("Script {number}", { number: view.id }) : t("The boxes on your paper")),
        isScript &&
          element(
            "label.inline",
            element("input", { type: "checkbox", id: "show-name", checked: showsName ? "" : null, onchange: showName }),
            t("Show the name"),
          ),
        element(
          "button.plain",
          { id: "undo-region", disabled: earlier.length ? null : "", onclick: () => save(earlier.at(-1), true) },
          t("Undo"),
        ),
        view.next_waiting !== null &&
          element("button", { id: "next-script", onclick: () => turnTo(view.next_waiting) }, t("Next script to look at")),
        !isScript && element("button", { onclick: () => dialog.close() }, t("Cancel")),
        element(
          "button.primary",
          { id: "pages-done", onclick: isScript ? () => dialog.close() : confirm },
          isScript ? t("Done") : t("Use these boxes"),
        ),
      ),
      element(
        "div.row",
        element(
          "label.inline",
          t("Drag on the page to draw a box for"),
          uses(drawing, { id: "drawing", onchange: ({ target }) => (drawing = target.value) }),
        ),
        element("span.quiet", t("Drag an edge to move it. A box's label says what it is for.")),
      ),
      lacking &&
        element(
          "div.row.notice",
          element(
            "span",
            isScript
              ? t("Answers not found: {questions}.", { questions: lacking })
              : t("Questions with no box: {questions}.", { questions: lacking }),
          ),
          isScript && wanted().map(missing),
        ),
      element(said ? "p.notice" : "p.unseen", { id: "pages-said", role: "status" }, said),
    );
    for (const [at, page] of view.pages.entries()) {
      const names = view.regions.filter((one) => one.kind === "name").map((one) => one.box.join());
      const stamp = isScript ? { names: showsName, stamp: `${page.width} ${page.problem} ${names}` } : {};
      const [picture, source] = [byId(`picture-${at}`), address(`${path()}/pages/${page.id}`, stamp)];
      if (page.width && picture && picture.getAttribute("src") !== source) picture.src = source;
    }
    drawRegions(view.regions);
  }

  const bringIntoView = () =>
    (dialog.querySelector(".sought") ?? dialog.querySelector(".region.stray") ?? byId("leaves").firstChild)?.scrollIntoView({
      block: "start",
    });

  dialog.replaceChildren(element("header", { id: "pages-head" }), element("div", { id: "leaves" }));
  chooseDrawing(sought);
  drawLeaves();
  draw();
  dialog.showModal();
  byId("pages-done").focus();
  bringIntoView();
  return new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
}
