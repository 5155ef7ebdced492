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

export function attachReceipts(root: HTMLElement, report: Report) {
  for (const node of all(root, "button.figure")) {
    const figure = report.figures[Number(node.dataset.figure)];
    if (!figure) continue;
    keepWithPunctuation(node);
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
