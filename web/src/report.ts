import { resultActions } from "./actions";
import { Chart } from "./charts/chart";
import type { Host, Report } from "./data";
import { all, closest } from "./dom";
import { attachReceipts } from "./receipts";
import { startScenes } from "./scenes";
import { enlivenTables } from "./tables";
import { themeToggle } from "./theme";

/** Markdown authors seldom align their columns, and digits compare best flush right. */
function alignNumbers(table: HTMLTableElement) {
  const rows = [...(table.tBodies[0]?.rows ?? [])];
  for (const head of table.tHead?.rows[0]?.cells ?? []) {
    const cells = rows.flatMap((row) => row.cells[head.cellIndex] ?? []);
    const texts = cells.map((cell) => cell.textContent?.trim() ?? "").filter((text) => text);
    const numeric = texts.every((text) => /^[-+−$€£(]*\d[\d,.]*\s?(%|[a-z]{1,3})?\)?$/i.test(text));
    if (head.hasAttribute("align") || head.cellIndex === 0 || !texts.length || !numeric) continue;
    for (const cell of [head, ...cells]) cell.classList.add("numeric");
  }
}

/** Brings the server's HTML to life. The charts are returned so that they can be disposed of. */
export function enliven(root: HTMLElement, report: Report, host: Host) {
  attachReceipts(root, report);
  root.querySelectorAll<HTMLTableElement>("table:not(.data table)").forEach(alignNumbers);
  enlivenTables(root, report, host);
  const charts = new Map<HTMLElement, Chart>();
  for (const figure of all(root, "figure.chart")) {
    const id = figure.dataset.chart ?? "";
    const query = report.queries[id];
    const result = query && report.results[query.result_id];
    if (query && result) figure.append(resultActions(query, result, host, "chart"));
    const plot = figure.querySelector<HTMLElement>(".plot");
    const data = report.charts[id];
    if (plot && data) charts.set(figure, new Chart(plot, data, query));
  }
  if (!host.embedded) {
    (root.querySelector(".masthead") ?? root.querySelector(".report"))?.prepend(themeToggle());
    startScenes(root, charts);
  }
  return [...charts.values()];
}

/** A sandboxed frame cannot open links, and even a fragment would navigate it away. */
export function followLink(event: MouseEvent, open: (url: string) => void) {
  const url = closest(event, "a[href]")?.getAttribute("href");
  if (!url || event.defaultPrevented) return;
  event.preventDefault();
  if (url.startsWith("#"))
    document.getElementById(url.slice(1))?.scrollIntoView({ block: "center" });
  else if (/^(https?|mailto):/i.test(url)) open(url);
}
