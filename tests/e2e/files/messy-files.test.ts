// Spreadsheet exports read like clean files, and no value changes without a warning.
import assert from "node:assert/strict";
import { test } from "node:test";
import { range } from "../support/data.ts";
import { serve } from "../support/sandbox.ts";

const CLEAN = [
  "Code postal,Société,Montant,Jour",
  "00501,Zoë & fils,1234.5,2024-01-31",
  '01000,"Tea, Ltd",0.25,2024-02-01',
  "75001,売上,-3,2024-03-04",
];
const CONTINENTAL = [
  "Code postal;Société;Montant;Jour",
  "00501;Zoë & fils;1.234,5;31.01.2024",
  "01000;Tea, Ltd;0,25;01.02.2024",
  "75001;売上;-3;04.03.2024",
];
const EXPECTED = {
  columns: ["Code postal", "Société", "Montant", "Jour"],
  types: ["Nullable(String)", "Nullable(String)", "Nullable(Float64)", "Nullable(Date32)"],
  rows: [
    ["00501", "Zoë & fils", 1234.5, "2024-01-31"],
    ["01000", "Tea, Ltd", 0.25, "2024-02-01"],
    ["75001", "売上", -3, "2024-03-04"],
  ],
  warnings: [],
};

const BOM = "\uFEFF";
const KINDS = {
  "a clean file": CLEAN.join("\n") + "\n",
  "no last line end": CLEAN.join("\n"),
  "semicolons and decimal commas": CONTINENTAL.join("\n"),
  "a byte-order mark": BOM + CLEAN.join("\n"),
  CRLF: CLEAN.join("\r\n") + "\r\n",
  "blank rows": "\n" + CLEAN.join("\n\n,,,\n") + "\n\n",
  "a title": ["Sales by region", "", ...CLEAN].join("\n"),
  "a title padded with commas": ["Sales by region,,,", ...CLEAN].join("\n"),
  "all at once": BOM + ["Ventes, été 2024;;;", ";;;", ...CONTINENTAL, "", ";;;", ""].join("\r\n"),
};

test("messy CSV", async (t) => {
  const files = Object.fromEntries(
    Object.entries(KINDS).map(([kind, text]) => [`${kind}.csv`, text]),
  );
  const server = await serve(t, files, { TZ: "America/Los_Angeles", LC_ALL: "de_DE.UTF-8" });
  for (const kind of Object.keys(KINDS)) {
    await t.test(kind, async () => {
      const { columns, types, rows, warnings } = await server.query(`SELECT * FROM "${kind}"`);
      assert.deepEqual({ columns, types, rows, warnings }, EXPECTED);
    });
  }
});

test("values are never silently changed", async (t) => {
  const server = await serve(
    t,
    {
      "ambiguous.csv": "day,n\n03/04/2024,1\n05/06/2024,2\n",
      "settled.csv": "day,n\n03/04/2024,1\n31/01/2024,2\n",
      "late.csv": ["zip,n", ...range(50_000).map((n) => `${10_000 + n},1`), "00501,1"].join("\n"),
      "exact.csv": "big,fine\n9007199254740993,0.12345678901234567891\n",
      "times.csv": "local,instant\n2024-03-10 02:30:00,2024-03-10T02:30:00+01:00\n",
    },
    // 02:30 did not exist there on that day.
    { TZ: "America/Los_Angeles" },
  );

  await t.test(
    "dates that read two ways stay text, with a warning wherever they are shown",
    async () => {
      const reply = await server.query("SELECT day FROM ambiguous");
      assert.deepEqual(
        [reply.types, reply.rows],
        [["Nullable(String)"], [["03/04/2024"], ["05/06/2024"]]],
      );
      const { warnings } = await server.call("describe_table", { table: "ambiguous" });
      assert.equal(warnings.length, 1);
      assert.match(warnings[0], /^Column day stays text.*day-first or month-first/);
      assert.deepEqual(reply.warnings, [`ambiguous.csv: ${warnings[0]}`]);
      assert.deepEqual(
        (await server.call("get_result", { result_id: reply.result_id })).warnings,
        reply.warnings,
      );
    },
  );

  await t.test("one certain date settles its column", async () => {
    const { rows, warnings } = await server.query("SELECT day FROM settled");
    assert.deepEqual([rows, warnings], [[["2024-04-03"], ["2024-01-31"]], []]);
  });

  await t.test("a leading zero in the last row keeps the column text", async () => {
    assert.deepEqual(await server.rows("SELECT min(zip), max(zip), count() FROM late"), [
      ["00501", "59999", 50_001],
    ]);
  });

  await t.test("long numbers keep every digit", async () => {
    assert.deepEqual(await server.rows("SELECT * FROM exact"), [
      ["9007199254740993", "0.12345678901234567891"],
    ]);
  });

  await t.test("times do not move with the server's zone", async () => {
    assert.deepEqual(await server.rows("SELECT * FROM times"), [
      ["2024-03-10T02:30:00", "2024-03-10T02:30:00+01:00"],
    ]);
  });
});
