// The tables that the server fills from results.
import { resultActions } from "./actions";
import type { DataTable, Host, Report, Result } from "./data";
import { all, closest } from "./dom";
import { openReceipt } from "./receipts";

/** A4 within its margins, in the screen's pixels: the print style sheet has smaller type. */
const PAPER_WIDTH = (673 * 16) / 13;
const STEPS: Record<string, [number, number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

/** A result with only the table's columns and rows. */
function shownOf(result: Result, { columns, rows }: DataTable): Result {
  const names = columns.map(({ name }) => name);
  const types = names.map((name) => result.types[result.columns.indexOf(name)] ?? "");
  return { ...result, columns: names, types, rows };
}

function placeOf(button: HTMLElement) {
  const row = button.closest("tr")?.sectionRowIndex ?? 0;
  return { row, column: button.closest("td")?.cellIndex ?? 0 };
}

/** A table is one stop for the Tab key, and the arrow keys move among its cells. */
function steerByArrows(body: HTMLTableSectionElement) {
  let current = body.querySelector("button");
  if (current) current.tabIndex = 0;
  body.addEventListener("focusin", ({ target }) => {
    if (!(target instanceof HTMLButtonElement)) return;
    if (current) current.tabIndex = -1;
    current = target;
    current.tabIndex = 0;
  });
  body.addEventListener("keydown", (event) => {
    const step = STEPS[event.key];
    if (!step || !current) return;
    event.preventDefault();
    const { row, column } = placeOf(current);
    body.rows[row + step[0]]?.cells[column + step[1]]?.querySelector("button")?.focus();
  });
}

/** Paper cannot scroll, so a wide table is printed smaller. */
function fitPaper(table: HTMLTableElement) {
  table.style.width = "min-content";
  table.style.setProperty("--print-zoom", String(Math.min(1, PAPER_WIDTH / table.offsetWidth)));
  table.style.width = "";
}

export function enlivenTables(root: HTMLElement, report: Report, host: Host) {
  for (const figure of all(root, "figure.data")) {
    const data = report.tables?.[Number(figure.dataset.table)];
    const result = data && report.results[data.result_id];
    const table = figure.querySelector("table");
    const body = table?.tBodies[0];
    if (!data || !result || !table || !body) continue;
    const { result_id } = data;
    const shown = shownOf(result, data);
    const source = { result_id, title: data.title || "Table" };
    figure.append(resultActions(source, shown, host, "table"));
    steerByArrows(body);
    fitPaper(table);
    body.addEventListener("click", (event) => {
      const button = closest(event, "button");
      if (!button) return;
      const { row, column } = placeOf(button);
      const cell = { result_id, row, column: shown.columns[column], cells: data.rows[row] };
      openReceipt(
        button,
        { kind: "cited", text: button.textContent ?? "", ...cell },
        { ...report, results: { [result_id]: shown } },
      );
    });
  }
}
