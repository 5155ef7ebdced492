// Workbooks as openpyxl reads them.
import { execFileSync } from "node:child_process";

/** A cell's openpyxl type (s, n, d, b or f), its value, and its number format. */
export type Cell = [type: string, value: unknown, format: string];

const SCRIPT = `import json, sys, openpyxl
from openpyxl.utils.escape import unescape
def read(cell):
    value = cell.value
    if cell.data_type == "d": value = value.isoformat()
    if isinstance(value, str): value = unescape(value)
    return [cell.data_type, value, cell.number_format]
book = openpyxl.load_workbook(sys.argv[1])
print(json.dumps({sheet.title: [[read(cell) for cell in row] for row in sheet.iter_rows()] for sheet in book}))`;

/** Each sheet's rows, by its name. */
export function readWorkbook(file: string): Record<string, Cell[][]> {
  const options = { encoding: "utf8", maxBuffer: 1 << 26 } as const;
  return JSON.parse(execFileSync("/usr/bin/python3", ["-c", SCRIPT, file], options));
}

export const valuesOf = (rows: Cell[][]) => rows.map((row) => row.map(([, value]) => value));
