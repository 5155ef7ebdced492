import type { Figure, Operand, Report, Result } from "./data";
import { openDialog } from "./dialog";
import { all, element } from "./dom";
import { cautions, code, facts, provenance, table } from "./evidence";
import { cellText, count, full } from "./format";

type Standing = Figure["kind"] | "contradicted";

const MEANINGS: Record<Standing, string> = {
  cited: "The server filled this in from a stored query result.",
  matched:
    "This was typed, and it agrees with the cell that its sentence names. That is weaker than " +
    "cited: check that the cell means what the sentence says.",
  verified: "This was typed, and it agrees with a calculation that the server checked.",
  unverified:
    "This was typed, and no result or checked calculation in this report bears it out. " +
    "Check it before you rely on it.",
  contradicted: "The results behind this report say otherwise. Do not rely on it.",
};
const WORKED_OUT = "The server worked this out from stored query results.";

const standingOf = ({ kind, verdict }: Figure): Standing =>
  verdict === "contradicted" ? verdict : kind;

const rowOf = (row: number, result?: Result) =>
  `Row ${full(row + 1)}${result ? ` of ${full(result.row_count)}` : ""}`;

function operandTable(operands: Operand[], report: Report) {
  const line = (tag: "th" | "td", texts: string[]) =>
    element("tr", "", ...texts.map((text, at) => element(tag, at === 3 ? "numeric" : "", text)));
  const rows = operands.map(({ name, label, row, rows, value, result_id }) => {
    const from =
      row === undefined ? count(rows ?? 0, "row") : rowOf(row, report.results[result_id]);
    return line("td", [name, label, from, cellText(value)]);
  });
  const head = element("thead", "", line("th", ["Name", "What", "From", "Value"]));
  const frame = element(
    "div",
    "table operands",
    element("table", "", head, element("tbody", "", ...rows)),
  );
  frame.tabIndex = 0;
  return frame;
}

function calculation({ claim, formula, computed, operands = [] }: Figure, report: Report) {
  if (!claim && !formula) return [];
  // A formula that only names its one operand says nothing.
  const isBare = formula === operands[0]?.name;
  const parts: Node[] = [
    element("h3", "", "Calculation"),
    facts([
      ["Claim", claim?.label],
      ["Formula", claim?.formula ?? (isBare ? operands[0]?.label : formula)],
      ["Computed", cellText(claim?.computed ?? computed)],
    ]),
  ];
  return operands.length ? [...parts, operandTable(operands, report)] : parts;
}

function queries(figure: Figure, results: [string, Result][]) {
  return results.flatMap(([id, result], at) => {
    const names = (figure.operands ?? []).filter((each) => each.result_id === id);
    const whose = names.length ? ` of ${names.map(({ name }) => name).join(", ")}` : ` ${at + 1}`;
    return [
      element("h3", "", "Query", results.length > 1 && element("span", "names", whose)),
      code(result.sql),
      provenance(id, result),
    ];
  });
}

function resultsOf({ result_id, operands = [], claim }: Figure, report: Report) {
  const ids = [result_id, ...operands.map((each) => each.result_id), ...(claim?.result_ids ?? [])];
  return [...new Set(ids)].flatMap((id): [string, Result][] => {
    const result = report.results[id ?? ""];
    return id && result ? [[id, result]] : [];
  });
}

function receipt(figure: Figure, report: Report) {
  const standing = standingOf(figure);
  const results = resultsOf(figure, report);
  const meaning = standing === "cited" && figure.formula ? WORKED_OUT : MEANINGS[standing];
  const parts: Node[] = [element("p", "meaning", meaning)];
  if (figure.reason) {
    const finding = facts([
      ["Why", figure.reason],
      ["Right value", figure.expected ?? ""],
    ]);
    finding.classList.add("finding", standing);
    parts.push(finding);
  }
  parts.push(...results.flatMap(([, result]) => cautions(result)), ...calculation(figure, report));
  const result = report.results[figure.result_id ?? ""];
  if (result && figure.cells) {
    parts.push(
      element("h3", "", rowOf(figure.row ?? 0, result)),
      table(result, [figure.cells], figure.column),
    );
  }
  return [...parts, ...queries(figure, results)];
}

/** In a wide row, the cell may be off to the side. */
function showMarkedCell() {
  const cell = document.querySelector("dialog mark")?.closest("td");
  const frame = cell?.closest(".table");
  if (cell && frame) frame.scrollLeft = cell.offsetLeft + cell.offsetWidth - frame.clientWidth;
}

/** Browsers break lines around a button, which would strand the bracket or full stop beside it. */
function keepWithPunctuation(node: HTMLElement) {
  const { previousSibling: before, nextSibling: after } = node;
  const opening = before instanceof Text ? before.data.search(/\S{1,3}$/u) : -1;
  const closing = after instanceof Text ? (/^\S{1,3}/u.exec(after.data)?.[0].length ?? 0) : 0;
  if (opening < 0 && !closing) return;
  const group = element("span", "unbroken");
  if (before instanceof Text && opening >= 0) group.append(before.splitText(opening));
  node.replaceWith(group);
  group.append(node);
  if (after instanceof Text && closing) {
    after.splitText(closing);
    group.append(after);
  }
}

export function openReceipt(opener: HTMLElement, figure: Figure, report: Report) {
  const standing = standingOf(figure);
  const label = element("span", `kind ${standing}`, standing);
  openDialog(opener, label, figure.text, receipt(figure, report));
  showMarkedCell();
}

export function attachReceipts(root: HTMLElement, report: Report) {
  for (const node of all(root, "button.figure")) {
    const figure = report.figures[Number(node.dataset.figure)];
    if (!figure) continue;
    keepWithPunctuation(node);
    const standing = standingOf(figure);
    // A chart or a table has the warnings under it.
    const isWarned =
      !node.closest("figure") &&
      resultsOf(figure, report).some(([, result]) => result.truncated || result.warnings.length);
    node.classList.add(standing);
    node.classList.toggle("warned", isWarned);
    const note = isWarned ? ", with a warning" : "";
    node.title = `${standing[0]?.toUpperCase()}${standing.slice(1)}${note}: open the receipt`;
    node.setAttribute("aria-haspopup", "dialog");
    node.addEventListener("click", (event) => {
      // The figure may be part of a link's text.
      event.preventDefault();
      openReceipt(node, figure, report);
    });
  }
}
