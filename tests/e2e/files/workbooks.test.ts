// Workbooks that other programs wrote read like clean CSV files.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Sandbox } from "../support/sandbox.ts";

const MAKER = fileURLToPath(new URL("make_workbooks.py", import.meta.url));
const WRITERS = ["openpyxl", "xlsxwriter", "xlwt", "odfpy"];
const KINDS = [
  ["2025-03-04", "2025-03-04T13:30:00", "09:05:00", 1.234, "00501", "00042", true],
  ["1999-12-31", "2025-03-05T00:00:00", "23:00:00", 0.3, "10115", "12345", false],
];

const numbers = (rows: unknown[][]) => rows.map((row) => row.map(Number));

test("workbooks", async (t) => {
  const box = new Sandbox(t, { "page.xls": "<html><table></table></html>", "huge.xlsx": "PK" });
  // Debian's packages are for Debian's Python.
  execFileSync("/usr/bin/python3", [MAKER, box.data]);
  const half = (name: string) => {
    const bytes = fs.readFileSync(path.join(box.data, name));
    return bytes.subarray(0, bytes.length / 2);
  };
  box.write({ "cut.xlsx": half("texts_openpyxl.xlsx"), "cut_old.xls": half("texts_xlwt.xls") });
  fs.truncateSync(path.join(box.data, "huge.xlsx"), 2 ** 30);
  const server = await box.serve({ TZ: "America/Los_Angeles", LC_ALL: "de_DE.UTF-8" });

  await t.test("a bad one is refused by name", async () => {
    for (const [file, cause] of Object.entries({
      "bomb.xlsx": /unpacks to more than 128/,
      "repeated.ods": /its sheet is too large/,
      "torn.xlsx": /damaged/,
      "cut.xlsx": /cut short/,
      "cut_old.xls": /cut short/,
      "locked.xls": /is encrypted/,
      "secret.xlsx": /is encrypted/,
      "page.xls": /not a workbook/,
      "huge.xlsx": /larger than 512/,
      "wide_openpyxl.xlsx": /more than 4000 columns/,
    })) {
      const sql = `SELECT * FROM ${path.parse(file).name}`;
      const { message } = await server.failure("execute_query", { sql });
      assert.ok(message.includes(file), message);
      assert.match(message, cause);
    }
  });

  for (const writer of WRITERS) {
    await t.test(`${writer}: cells keep their meaning, in both epochs`, async () => {
      for (const table of [`kinds_${writer}`, `mac_${writer}`]) {
        const sql = `SELECT day, at, clock, n, zip, code, ok FROM ${table}`;
        const { rows, warnings } = await server.query(sql);
        assert.deepEqual([rows, warnings], [KINDS, []]);
      }
      const table = `kinds_${writer}`;
      assert.deepEqual(await server.rows(`SELECT note FROM ${table}`), [
        ['Zoë, "売上"\nC:\\new'],
        [null],
      ]);
      const sums = await server.rows(`SELECT sum(price), sum(share) FROM ${table}`);
      assert.deepEqual(numbers(sums), [[1497.5, 0.525]]);
      const { columns } = await server.call("describe_table", { table });
      const units = columns.map((column: { unit?: string }) => column.unit).filter(Boolean);
      assert.deepEqual(units, ["€", "fraction"]);
    });

    await t.test(`${writer}: a title, merged cells, a total and a second table`, async () => {
      const { columns, rows } = await server.query(`SELECT * FROM report_${writer}`);
      assert.deepEqual(columns, ["Region", "Town", "2024 H1", "2024 H2", "2025 H1", "2025 H2"]);
      assert.deepEqual(rows, [
        ["North", "Oslo", 10, 20, 30, 40],
        ["North", "Bergen", 1, 2, 3, 4],
        ["South", "Rome", 100, 200, 300, 400],
      ]);
      assert.deepEqual(await server.rows(`SELECT * FROM report_${writer}_2`), [["Rent", 7]]);
    });

    await t.test(`${writer}: the first visible sheet has the file's name`, async () => {
      const sums = ["", "_Sales", "_Budget", "__Lists"].map(
        (sheet) => `(SELECT sum(n) FROM sheets_${writer}${sheet})`,
      );
      assert.deepEqual(await server.rows(`SELECT ${sums.join(", ")}`), [[6, 6, 9, 1]]);
    });

    await t.test(`${writer}: long texts are whole`, async () => {
      const whole = "note = toString(id) || ' ' || repeat(['a', 'é', '売'][id % 3 + 1], 100)";
      assert.deepEqual(await server.rows(`SELECT countIf(${whole}) FROM texts_${writer}`), [[300]]);
    });

    await t.test(`${writer}: a formula without a value is not added up`, async () => {
      await server.failure("execute_query", { sql: `SELECT sum(b) FROM unsaved_${writer}` });
      const { rows, warnings } = await server.query(`SELECT sum(a) FROM unsaved_${writer}`);
      assert.deepEqual(rows, [[3]]);
      assert.match(warnings.join(" "), /2 formula\(s\) have no stored value, first in B2/);
    });
  }

  await t.test("formulas give their stored values, and an error is NULL", async () => {
    for (const writer of ["xlsxwriter", "odfpy"]) {
      const { rows, warnings } = await server.query(`SELECT b, c FROM formulas_${writer}`);
      assert.deepEqual(rows, [
        [2, "x"],
        [null, "y"],
      ]);
      assert.match(warnings.join(" "), /#DIV\/0!/);
    }
  });

  await t.test("a number cell reads one way, and a text cell as in a CSV file", async () => {
    const table = "spelled_openpyxl";
    const { rows, warnings } = await server.query(`SELECT * EXCEPT k FROM ${table}`);
    assert.deepEqual(rows, [
      // The text 1,5 shows that the point of the text 15.000 groups thousands.
      [15000, 1.5, "open", "10 USD", 1.5, 45],
      [500, 1.234, "2.5", "25000 TZS", 2, 45],
    ]);
    assert.match(warnings.join(" "), /mixes currencies/);
  });

  await t.test("a percentage cell is not mixed up with the text 45%", async () => {
    box.write({ "shares.csv": "k,share\na,45%\n" });
    const sql = (scale: string) =>
      `SELECT max(a.share - b.share${scale}) FROM shares a, kinds_openpyxl b WHERE b.share > 0.4`;
    const { message } = await server.failure("execute_query", { sql: sql("") });
    assert.match(message, /shares\.csv, 45% is 45\..*45% is 0\.45/);
    assert.deepEqual(await server.rows(sql(" * 100")), [[0]]);
  });

  await t.test("a merged year stands in each row, and a merged amount counts once", async () => {
    const sql = "SELECT count(), sum(budget), sum(fee) FROM merged_openpyxl WHERE year = 2024";
    const { rows, warnings } = await server.query(sql);
    assert.deepEqual(numbers(rows), [[2, 900, 500]]);
    assert.match(warnings.join(" "), /merged over rows, first in C2/);
  });

  await t.test("merged years name the months under them", async () => {
    const { columns, rows } = await server.query("SELECT * FROM years_openpyxl");
    assert.deepEqual(columns, ["Region", "2024 11", "2024 12", "2025 1"]);
    assert.deepEqual(rows, [["North", 10, 20, 35]]);
  });

  await t.test("a cover sheet is refused, with the call that reads the next", async () => {
    for (const table of ["covered_openpyxl", "detailed_openpyxl"]) {
      const { message } = await server.failure("execute_query", { sql: `SELECT * FROM ${table}` });
      const call = { table, options: { sheet: "Data" } };
      assert.ok(message.includes(`set_table_options(${JSON.stringify(call)})`), message);
      await server.call("set_table_options", call);
    }
    assert.deepEqual(await server.rows("SELECT sum(n) FROM detailed_openpyxl"), [[6]]);
    assert.deepEqual(await server.rows("SELECT * FROM covered_openpyxl_About"), [["Made today"]]);
  });

  await t.test("a header over rows is no cover, whatever the sheet's name", async () => {
    assert.deepEqual(await server.rows("SELECT * FROM listed_openpyxl"), [["Ann Lee"]]);
    assert.deepEqual(await server.rows("SELECT * FROM centres_openpyxl"), [["Sales"], ["Ops"]]);
    assert.deepEqual(await server.rows("SELECT * FROM loans_openpyxl"), [["N1", "Bank A", 500000]]);
  });

  await t.test("a first month points to the others", async () => {
    const months = await server.query("SELECT * FROM months_openpyxl");
    assert.match(months.warnings.join(" "), /Each sheet is also a table: Jan, Feb/);
  });

  await t.test("options choose a sheet, and change no number or date", async () => {
    const set = (table: string, options: object) => ({ table, options });
    await server.call("set_table_options", set("sheets_xlwt", { sheet: "Budget" }));
    assert.deepEqual(await server.rows("SELECT sum(n) FROM sheets_xlwt"), [[9]]);
    const { message } = await server.failure(
      "set_table_options",
      set("sheets_xlwt", { sheet: "X" }),
    );
    assert.match(message, /no sheet 'X'.*Sales, Budget/);
    const options = { decimal_mark: ",", date_order: "dmy" };
    await server.call("set_table_options", set("kinds_openpyxl", options));
    assert.deepEqual(await server.rows("SELECT day, n FROM kinds_openpyxl LIMIT 1"), [
      ["2025-03-04", 1.234],
    ]);
  });
});
