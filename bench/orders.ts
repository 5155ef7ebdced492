// Made-up orders, with the totals that a reader of them must find.
import { strToU8, zipSync } from "fflate";

/** A value for each of COLUMNS, as text. */
export type Order = string[];

export const COLUMNS = ["id", "day", "customer", "region", "product", "quantity", "amount", "note"];
const REGIONS = ["east", "north", "south", "west"];
const NOTES = ["paid by card", "gift, wrapped", "second attempt", "standard delivery"];
const DAY = 86_400_000;
const DAYS = Array.from({ length: 730 }, (_, day) =>
  new Date(Date.UTC(2024, 0, 1) + day * DAY).toISOString().slice(0, 10),
);

export function orderAt(id: number): Order {
  const pick = (salt: number, choices: number): number => {
    const mixed = Math.imul(id + salt * 7919, 0x9e3779b1);
    return (Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> 8) % choices;
  };
  return [
    String(id),
    DAYS[pick(1, DAYS.length)],
    `customer ${String(pick(2, 50_000))}`,
    REGIONS[pick(3, REGIONS.length)],
    `SKU-${String(pick(4, 900))}`,
    String(1 + pick(5, 20)),
    (pick(6, 100_000) / 100).toFixed(2),
    NOTES[pick(7, NOTES.length)],
  ];
}

export class Totals {
  count = 0;
  private readonly byRegion = REGIONS.map(() => ({ orders: 0, quantity: 0, cents: 0 }));

  add(order: Order): Order {
    const total = this.byRegion[REGIONS.indexOf(order[3])];
    this.count++;
    total.orders++;
    total.quantity += Number(order[5]);
    total.cents += Math.round(Number(order[6]) * 100);
    return order;
  }

  /** Each region's orders, quantity and amount. */
  rows(): unknown[][] {
    return this.byRegion.map((total, at) => [
      REGIONS[at],
      total.orders,
      total.quantity,
      total.cents / 100,
    ]);
  }
}

/** An .xlsx file as spreadsheets save one: with shared strings, and dates as styled numbers. */
export function workbookOf(orders: Order[]): Uint8Array {
  const strings = new Map<string, number>();
  const cell = (value: string, place: string): string => {
    if (/^[\d.]+$/.test(value)) return `<c r="${place}"><v>${value}</v></c>`;
    if (/^\d{4}-/.test(value))
      return `<c r="${place}" s="1"><v>${String(Date.parse(value) / DAY + 25_569)}</v></c>`;
    if (!strings.has(value)) strings.set(value, strings.size);
    return `<c r="${place}" t="s"><v>${String(strings.get(value))}</v></c>`;
  };
  const rows = [COLUMNS, ...orders].map((order, index) => {
    const row = String(index + 1);
    return `<row r="${row}">${order.map((value, at) => cell(value, "ABCDEFGH"[at] + row)).join("")}</row>`;
  });
  const schemas = "http://schemas.openxmlformats.org";
  const main = `xmlns="${schemas}/spreadsheetml/2006/main"`;
  const kinds = `${schemas}/officeDocument/2006/relationships`;
  const links = (targets: Record<string, string>): string =>
    `<Relationships xmlns="${schemas}/package/2006/relationships">${Object.entries(targets)
      .map(
        ([kind, target], at) =>
          `<Relationship Id="rId${String(at + 1)}" Type="${kinds}/${kind}" Target="${target}"/>`,
      )
      .join("")}</Relationships>`;
  const parts = {
    worksheet: "worksheets/sheet1.xml",
    styles: "styles.xml",
    sharedStrings: "sharedStrings.xml",
  };
  const types = Object.entries({ "sheet.main": "workbook.xml", ...parts }).map(
    ([kind, part]) =>
      `<Override PartName="/xl/${part}" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${kind}+xml"/>`,
  );
  const files = {
    "[Content_Types].xml": `<Types xmlns="${schemas}/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>${types.join("")}</Types>`,
    "_rels/.rels": links({ officeDocument: "xl/workbook.xml" }),
    "xl/_rels/workbook.xml.rels": links(parts),
    "xl/workbook.xml": `<workbook ${main} xmlns:r="${kinds}"><sheets><sheet name="Orders" sheetId="1" r:id="rId1"/></sheets></workbook>`,
    "xl/styles.xml": `<styleSheet ${main}><cellXfs count="2"><xf numFmtId="0"/><xf numFmtId="14" applyNumberFormat="1"/></cellXfs></styleSheet>`,
    "xl/worksheets/sheet1.xml": `<worksheet ${main}><sheetData>${rows.join("")}</sheetData></worksheet>`,
    "xl/sharedStrings.xml": `<sst ${main}>${[...strings.keys()].map((text) => `<si><t>${text}</t></si>`).join("")}</sst>`,
  };
  const declaration = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
  return zipSync(
    Object.fromEntries(
      Object.entries(files).map(([name, xml]) => [name, strToU8(declaration + xml)]),
    ),
  );
}
