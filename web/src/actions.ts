// The Data, SQL and CSV buttons under a chart or a table.
import { csvName, toCsv } from "./csv";
import type { Host, Query, Result } from "./data";
import { openDialog } from "./dialog";
import { button, element } from "./dom";
import { cautions, code, provenance, table } from "./evidence";
import { count } from "./format";

export function resultActions(
  query: Pick<Query, "result_id" | "title">,
  result: Result,
  host: Host,
  kind: "chart" | "table",
) {
  const title = query.title || "Chart";
  const { rows } = result;

  const showData = (opener: HTMLElement) =>
    openDialog(opener, `Data, ${count(rows?.length ?? 0, "row")}`, title, [
      ...cautions(result),
      table(result, rows ?? []),
    ]);
  const showSql = (opener: HTMLElement) =>
    openDialog(opener, "SQL", title, [code(result.sql), provenance(query.result_id, result)]);
  async function save(opener: HTMLElement) {
    const text = toCsv(result);
    if (await host.saveCsv(csvName(title), text)) return;
    const advice = element("p", "meaning", "The file was not saved. You can copy it from here.");
    openDialog(opener, "CSV", title, [advice, code(text)]);
  }

  const actions = element(
    "div",
    "actions",
    rows && kind === "chart" && button("control", "Data", showData),
    button("control", "SQL", showSql),
    rows && button("control", "CSV", save),
  );
  actions.setAttribute("role", "group");
  actions.setAttribute("aria-label", `Behind the ${kind}: ${title}`);
  return actions;
}
