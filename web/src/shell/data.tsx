// Rows and charts.
import { type ReactNode, useEffect, useRef, useState } from "react";
import { Chart } from "../charts/chart";
import type { ChartData } from "../data";
import { element } from "../dom";
import { cellText, isNumeric } from "../format";

export interface Rows {
  columns: string[];
  types: string[];
  rows: unknown[][];
  truncated: boolean;
  warnings: string[];
}

const STEP = 100;

/** Whole digits are grouped. Only a float's fraction is rounded, and its cell's tip has it all. */
export function figure(cell: unknown) {
  const text =
    typeof cell === "number" && !Number.isInteger(cell)
      ? String(Number(Math.abs(cell) < 1 ? cell.toPrecision(4) : cell.toFixed(3)))
      : cellText(cell);
  return text.replace(/^-?\d{5,}/, (digits) => digits.replace(/\B(?=(\d{3})+$)/g, ","));
}

/** Such as order_id or dateKey, whose digits are a label, to be copied as they are. */
const isIdentifier = (column: string) =>
  /(^|[_. ])(id|key|code|zip)$/i.test(column.replace(/(?<=[a-z])(?=[A-Z])/g, "_"));

export function Cell({ value, type, column }: { value: unknown; type?: string; column?: string }) {
  if (value === null || value === undefined)
    return <td className="null">{value === null ? "null" : ""}</td>;
  return isNumeric(value, type) ? (
    <td className="numeric" title={cellText(value)}>
      {isIdentifier(column ?? "") ? cellText(value) : figure(value)}
    </td>
  ) : (
    <td>{cellText(value)}</td>
  );
}

export function Table({ head, children }: { head: ReactNode[]; children: ReactNode }) {
  return (
    <div className="sheet" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {head.map((each, at) => (typeof each === "string" ? <th key={at}>{each}</th> : each))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

export function RowTable({ result: { columns, types, rows } }: { result: Rows }) {
  const [shown, setShown] = useState(STEP);
  const head = columns.map((name, at) => (
    <th key={at} className={rows.some((row) => isNumeric(row[at], types[at])) ? "numeric" : ""}>
      {name}
    </th>
  ));
  return (
    <>
      <Table head={head}>
        {rows.slice(0, shown).map((row, index) => (
          <tr key={index}>
            {row.map((value, at) => (
              <Cell key={at} value={value} type={types[at]} column={columns[at]} />
            ))}
          </tr>
        ))}
      </Table>
      {rows.length > shown && (
        <button className="button more" onClick={() => setShown(shown + 5 * STEP)}>
          Show more of the {figure(rows.length)} rows
        </button>
      )}
    </>
  );
}

export function Plot({ data, title }: { data: ChartData; title: string }) {
  const holder = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const plot = element("div", "plot");
    holder.current?.replaceChildren(plot);
    const chart = new Chart(plot, data, {
      title,
      result_id: "",
      chart_type: data.series[0]?.type ?? "",
    });
    return () => chart.dispose();
  }, [data]);
  return <div className="plotted" ref={holder} />;
}
