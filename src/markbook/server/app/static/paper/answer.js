// @ts-check
// A scanned answer on the card or in a group: its picture, and beneath it the text, which she can correct.

import { t } from "../language.js";
import { byId, element, handling } from "../page.js";
import { address, post } from "../requests.js";
import { lookAt } from "../screen.js";
import { state } from "../state.js";
import { openScript } from "./pages.js";

/** @type {(answer: number, version: number) => HTMLImageElement} */
export function pictureOf(answer, version) {
  const picture = element("img", {
    src: address(`api/paper/answers/${answer}`, { version }),
    alt: t("The student's handwriting"),
    onerror: () => picture.replaceWith(element("span.quiet", t("There is no picture of this answer."))),
  });
  return picture;
}

/** @type {(group: OpenGroup, scan: Scan, text: HTMLElement, attributes: object) => HTMLElement} */
export function scannedAnswer(group, scan, text, attributes) {
  const path = `api/paper/answers/${group.id}`;
  const version = group.seen[group.id];
  const isLead = byId("pages") !== null; // A marker sees only the answer.
  const reopen = async () => (await lookAt({}), byId("work").focus({ preventScroll: true }));
  const correct = async (words) => (await post(path, { version, text: words }), reopen());
  const showScript = async () => (await openScript(scan.script, scan.question), reopen());

  function startCorrecting() {
    const rows = Math.min(8, group.text.split("\n").length + 1);
    const box = element("textarea", { rows, dir: "auto", "aria-label": t("What the student wrote"), value: group.text });
    const form = element(
      "form",
      { onsubmit: handling(() => correct(box.value)) },
      box,
      element(
        "div.row",
        element("button", { type: "submit" }, t("Save the text")),
        element("button.plain", { onclick: () => form.replaceWith(asRead) }, t("Cancel")),
      ),
    );
    asRead.replaceWith(form);
    box.focus();
  }

  const asRead = element(
    "div.as-read",
    group.text ? text : scan.is_found && element("span.quiet", t("Nothing was read here.")),
    !scan.is_found && element("span.notice", t("This answer was not found in the script.")),
    isLead && scan.is_found && !group.is_cut && element("button.plain", { onclick: startCorrecting }, t("Correct the text")),
    isLead && element("button.plain", { onclick: handling(showScript) }, t("Whole script")),
  );
  const picture = scan.is_found && pictureOf(group.id, version);
  // It pushes the rest of a group down, perhaps out of sight.
  if (picture && !picture.complete) picture.onload = () => (state.hasSeenRows = false);
  return element("div.scanned", attributes, picture, asRead);
}
