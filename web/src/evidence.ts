// The parts that receipts and a chart's dialogs share.
import type { Result } from "./data";
import { button, element } from "./dom";
import { cellText, count, full, instant, isNumeric } from "./format";

const ROWS_AT_ONCE = 200;

export function facts(pairs: [string, string | undefined][]) {
  const known = pairs.filter(([, value]) => value);
  const items = known.flatMap(([name, value]) => [
    element("dt", "", name),
    element("dd", "", value),
  ]);
  return element("dl", "facts", ...items);
}

export function provenance(id: string, result: Result) {
  const bound = Object.keys(result.params ?? {}).length > 0;
  return facts([
    ["Parameters", bound ? JSON.stringify(result.params) : ""],
    ...Object.entries(result.using ?? {}).map(([name, part]): [string, string] => [
      `Using ${name}`,
      JSON.stringify(part),
    ]),
    ...Object.entries(result.table_options ?? {}).map(([name, options]): [string, string] => [
      `Options of ${name}`,
      JSON.stringify(options),
    ]),
    ["Run at", instant(result.created_at)],
    ["Source", result.source],
    ["Database", result.database],
    ["Tables", result.tables.join(", ")],
    ["Policy rules", result.rules?.join(", ")],
    ["Result", `${id}, ${count(result.row_count, "row")}`],
    ["SHA-256", result.sha256],
  ]);
}

export function cautions({ truncated, warnings }: Result) {
  const texts = truncated && !warnings.length ? ["This result was cut short."] : warnings;
  return texts.map((text) => element("p", "notice", text));
}

export function code(text: string) {
  const block = element("pre", "", element("code", "", text));
  block.tabIndex = 0;
  return block;
}

function cellOf(cell: unknown, type?: string) {
  if (cell === null) return element("td", "null", "null");
  return element("td", isNumeric(cell, type) ? "numeric" : "", cellText(cell));
}

/** Cells are shown exactly as stored. `marked` names the column to highlight. */
export function table({ columns, types }: Result, rows: unknown[][], marked?: string) {
  const heads = columns.map((name, index) => {
    const numeric = rows.some((row) => isNumeric(row[index], types[index]));
    const head = element("th", numeric ? "numeric" : "", name);
    head.scope = "col";
    head.title = types[index] ?? "";
    return head;
  });
  const body = element("tbody");
  const head = element("thead", "", element("tr", "", ...heads));
  const frame = element("div", "table", element("table", "", head, body));
  frame.tabIndex = 0;

  const more = button("control", "", showMore);
  function showMore() {
    for (const row of rows.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE)) {
      const cells = row.map((cell, index) => cellOf(cell, types[index]));
      const cell = marked === undefined ? undefined : cells[columns.indexOf(marked)];
      cell?.replaceChildren(element("mark", "", ...cell.childNodes));
      body.append(element("tr", "", ...cells));
    }
    more.textContent = `Show more (${full(rows.length - body.rows.length)} left)`;
    more.hidden = body.rows.length >= rows.length;
  }
  showMore();
  return element("div", "", frame, more);
}
