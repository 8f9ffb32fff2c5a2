// @ts-check
// Editing a mark scheme's rows, with no page. A criterion keeps its number; a split or a join gives new ones.

/**
 * @typedef {object} SchemeTable
 * @property {Row[]} rows A row that is no longer a criterion holds on to its number, in case it becomes one again.
 * @property {Replacement[]} replaced
 * @property {number[]} given Every number that has been a criterion's since the table was opened.
 * @property {number} next
 */

/** @param {Row} row */
export const isNumbered = (row) => row.kind === "criterion" || row.kind === "level";
/** @param {Row} row */
export const isGuidance = (row) => ["allow", "ignore", "reject"].includes(row.kind);

/** @type {(draft: SchemeDraft) => SchemeTable} */
export function tableOf({ reading, next_number }) {
  const { rows, replaced } = structuredClone(reading);
  return { rows, replaced, given: rows.filter(isNumbered).map((row) => row.number), next: next_number };
}

/** @type {(table: SchemeTable, row: Row) => Row} */
function numbered(table, row) {
  table.given.push(table.next);
  return Object.assign(row, { number: table.next++ });
}

/** @type {(table: SchemeTable, row: Row, kind: Row["kind"]) => void} */
export function setKind(table, row, kind) {
  const above = table.rows.slice(0, table.rows.indexOf(row)).filter((one) => one.kind === "criterion");
  const numbers = above.map((one) => one.number);
  const limited = table.rows.flatMap((one) => (one.kind === "limit" && one !== row ? one.criteria : []));
  const wasGuidance = isGuidance(row);
  row.kind = kind;
  if (isNumbered(row) && !row.number) numbered(table, row);
  if (isNumbered(row)) [row.value, row.lowest] = [row.value || 1, row.lowest || row.value || 1];
  if (isGuidance(row) && !wasGuidance) row.criteria = numbers.slice(-1);
  if (kind === "condition") [row.criteria, row.needs] = [numbers.slice(-1), numbers.slice(-2, -1)];
  if (kind === "limit") {
    row.criteria = table.rows.flatMap((one) =>
      one.kind === "criterion" && !limited.includes(one.number) ? [one.number] : [],
    );
    row.most ||= 1;
  }
}

/** @type {(table: SchemeTable, kind: Row["kind"], fields?: Partial<Row>) => Row} */
export function add(table, kind, fields = {}) {
  const amounts = { number: 0, value: 0, lowest: 0, most: 0 };
  const lists = { wordings: [], criteria: [], needs: [], bands: [] };
  /** @type {Row} */
  const row = { kind: "note", text: "", comment: "", style: "words", sentences: null, ...amounts, ...lists };
  table.rows.push(row);
  setKind(table, row, kind);
  return Object.assign(row, fields);
}

/** Whatever named the old criteria names the new. */
function replace(table, old, made) {
  const fresh = made.map((row) => numbered(table, row).number);
  const swapped = (numbers) => [...new Set(numbers.flatMap((one) => (old.includes(one) ? fresh : [one])))];
  table.replaced.push({ old, new: fresh });
  for (const row of table.rows) [row.criteria, row.needs] = [swapped(row.criteria), swapped(row.needs)];
}

/**
 * At the caret, or else at the first comma or "and". The halves share the marks.
 * @type {(table: SchemeTable, row: Row, caret: number) => Row[]} Empty if there is nowhere to split.
 */
export function split(table, row, caret) {
  const at = caret > 0 && caret < row.text.length ? caret : row.text.search(/[;,，；、和]|\sand\s/);
  const texts = [row.text.slice(0, Math.max(at, 0)), row.text.slice(at)].map((text) =>
    text.replace(/^(?:[\s;,，；、和]|and\s)+|(?:[\s;,，；、]|\sand)+$/g, ""),
  );
  if (!texts.every(Boolean)) return [];
  const halves = texts.map((text) => ({ ...structuredClone(row), text, wordings: [], number: 0 }));
  table.rows.splice(table.rows.indexOf(row), 1, ...halves);
  if (row.kind === "criterion") {
    for (const half of halves) half.value /= 2;
    replace(table, [row.number], halves);
  }
  return halves;
}

/** @type {(table: SchemeTable, row: Row) => void} With the row below. Two criteria add their marks. */
export function join(table, row) {
  const [below] = table.rows.splice(table.rows.indexOf(row) + 1, 1);
  const areCriteria = row.kind === "criterion" && below.kind === "criterion";
  row.text = [row.text, below.text].join(areCriteria ? ", " : " ").trim();
  if (!areCriteria) return;
  Object.assign(row, { value: row.value + below.value, wordings: [], comment: row.comment || below.comment });
  replace(table, [row.number, below.number], [row]);
}

/**
 * The rows as they are stored: each with its own kind's fields alone, and every criterion that is gone recorded.
 * @param {SchemeTable} table
 */
export function stored(table) {
  const numbers = table.rows.filter(isNumbered).map((row) => row.number);
  const rows = table.rows.map((row) => {
    const { kind, text, number, value, lowest, wordings, criteria, needs, bands, comment, style } = row;
    const own = { number, value, wordings, comment, style, sentences: row.sentences };
    if (kind === "criterion") return { kind, text, ...own };
    if (kind === "level") return { kind, text, lowest, ...own };
    if (kind === "condition") return { kind, needs, criteria };
    if (kind !== "limit") return { kind, text, ...(isGuidance(row) && { wordings, criteria }) };
    return { kind, criteria, most: row.most, bands };
  });
  const recorded = table.replaced.flatMap((step) => step.old);
  const gone = table.given.filter((number) => !numbers.includes(number) && !recorded.includes(number));
  return { rows, replaced: [...table.replaced, ...gone.map((number) => ({ old: [number], new: [] }))] };
}

/** @type {(table: SchemeTable, row: Row) => void} A criterion that stops being one leaves its limit. */
export function release(table, row) {
  for (const limit of table.rows.filter((one) => one.kind === "limit" && one.criteria.includes(row.number))) {
    limit.criteria = limit.criteria.filter((number) => number !== row.number);
    limit.most = Math.min(limit.most, limit.criteria.length);
    limit.bands = limit.bands.slice(0, limit.most + 1);
  }
}
