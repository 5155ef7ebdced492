import type { Figure, Report } from "./data";
import { openDialog } from "./dialog";
import { all, element } from "./dom";
import { cautions, code, facts, provenance, table } from "./evidence";
import { cellText, full } from "./format";

const MEANINGS: Record<Figure["kind"], string> = {
  cited: "The server filled this number in from a stored query result.",
  matched:
    "This number was typed, and it agrees with a cell of a query result. That is weaker than " +
    "cited: check that the cell means what the sentence says.",
  verified: "This number was typed, and it agrees with a calculation that the server checked.",
  unverified:
    "This number was typed, and no result or checked calculation in this report has it. " +
    "Check it before you rely on it.",
};

function receipt(figure: Figure, report: Report) {
  const parts: Node[] = [element("p", "meaning", MEANINGS[figure.kind])];
  if (figure.claim) {
    const { label, formula, computed } = figure.claim;
    parts.push(
      element("h3", "", "Calculation"),
      facts([
        ["Claim", label],
        ["Formula", formula],
        ["Computed", cellText(computed)],
      ]),
    );
  }
  const result = report.results[figure.result_id ?? ""];
  if (!figure.result_id || !result) return parts;
  if (figure.cells) {
    parts.push(
      element("h3", "", `Row ${full((figure.row ?? 0) + 1)} of ${full(result.row_count)}`),
      table(result, [figure.cells], figure.column),
    );
  }
  parts.push(...cautions(result), element("h3", "", "Query"), code(result.sql));
  return [...parts, provenance(figure.result_id, result)];
}

/** In a wide row, the cell may be off to the side. */
function showMarkedCell() {
  const cell = document.querySelector("dialog mark")?.closest("td");
  const frame = cell?.closest(".table");
  if (cell && frame) frame.scrollLeft = cell.offsetLeft + cell.offsetWidth - frame.clientWidth;
}

export function attachReceipts(root: HTMLElement, report: Report) {
  for (const node of all(root, "button.figure")) {
    const figure = report.figures[Number(node.dataset.figure)];
    if (!figure) continue;
    node.title = `${figure.kind[0]?.toUpperCase()}${figure.kind.slice(1)}: open the receipt`;
    node.setAttribute("aria-haspopup", "dialog");
    node.addEventListener("click", (event) => {
      // The figure may be part of a link's text.
      event.preventDefault();
      const kind = element("span", `kind ${figure.kind}`, figure.kind);
      openDialog(node, kind, figure.text, receipt(figure, report));
      showMarkedCell();
    });
  }
}
