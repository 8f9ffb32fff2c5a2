// @ts-check
// Choosing a folder of this computer by clicking through them.

import { t } from "../language.js";
import { element, fill, handling } from "../page.js";
import { get } from "../requests.js";

/**
 * Lists the folders inside the one that a field names. A click puts that one in the field.
 * @param {HTMLInputElement} field
 * @param {string} list The id of the element that holds them.
 * @param {string} course The address of the course's page.
 */
export async function browse(field, list, course = "", path = field.value) {
  /** @type {Subfolders} */
  const found = await get(`${course}api/folders`, { path });
  const link = (name, to) =>
    element("button.plain", { onclick: handling(() => browse(field, list, course, to)) }, name);
  field.value = found.path;
  fill(
    list,
    found.parent && link(t("Up one folder"), found.parent),
    found.folders.map(([name, to]) => link(`${name}/`, to)),
  );
}
