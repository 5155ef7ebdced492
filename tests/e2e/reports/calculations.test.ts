// Figures that are worked out: by {{calc:...}}, and by an author who has verify_numbers check them.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { serve } from "../support/sandbox.ts";
import { dataOf } from "./page-data.ts";

const SALES = `region,year,revenue,net cost,margin_pct
EU,2023,1000.1,400,60
EU,2024,1210.121,,55
North [1],2024,2000.2,900,55
`;

test("calculations", async (t) => {
  const server = await serve(t, { "sales.csv": SALES });
  const { result_id: id } = await server.query("SELECT * FROM sales ORDER BY region, year");
  const { result_id: plan } = await server.query("SELECT 4000 AS target");
  const write = (content_markdown: string, more = {}) =>
    server.call("generate_report", { title: "Sales", content_markdown, ...more });
  const refusal = async (content_markdown: string, more = {}) =>
    JSON.stringify(
      await server.failure("generate_report", { title: "T", content_markdown, ...more }),
    );

  await t.test("a calc is exact, and in its format", async () => {
    const cases = {
      "sum(revenue) format=exact": "4210.421",
      "revenue[row=2] / revenue[region=EU year=2023] - 1 format=+0.0%": "+21.0%",
      "(revenue[row=2] / revenue[row=1]) ^ (1 / 2) - 1 format=exact": "0.1",
      'revenue[region="North [1]"] - "net cost"[row=last] format=$0.00': "$1,100.20",
      'avg("net cost") + count("net cost")': "652",
      "sum(revenue[year=2024]) format=compact": "3.2k",
      "round(abs(min(revenue) - MAX(revenue)), -2)": "1,000",
      [`${plan}.target - sum(revenue) format=(0)`]: "(210)",
    };
    const report = await write(
      Object.keys(cases)
        .map((text) => `{{calc:${id} ${text}}}`)
        .join("\n\n"),
    );
    const { figures, results } = dataOf(report);
    assert.deepEqual(
      figures.map(({ kind, text }: any) => `${kind} ${text}`),
      Object.values(cases).map((text) => `cited ${text}`),
    );
    const { formula, computed, operands } = figures.at(-1);
    assert.deepEqual([formula, computed], ["a - b", -210.421]);
    assert.deepEqual(
      operands.map((each: any) => [each.name, each.result_id, each.value, each.row, each.rows]),
      [
        ["a", plan, 4000, 0, undefined],
        ["b", id, 4210.421, undefined, 3],
      ],
    );
    assert.deepEqual(Object.keys(results).sort(), [id, plan].sort());
  });

  await t.test("a calc stands in a title, a card and a Markdown table", async () => {
    const calc = `{{calc:${plan} target * 2}}`;
    const report = await write(`| a |\n|-|\n| ${calc} |`, {
      title: `Twice is ${calc}`,
      summary_numbers: [{ label: "Twice", value: calc }],
    });
    assert.deepEqual([report.title, report.figures.cited], ["Twice is 8,000", 3]);
  });

  await t.test("a calc that cannot be right is refused", async () => {
    const { result_id: cut } = await server.query("SELECT * FROM sales", { max_rows: 2 });
    const cases: [string, RegExp][] = [
      [`${id} 6 * 7`, /needs a column/],
      ["sum(revenue)", /starts with a result's id/],
      [`${id} revenue`, /3 rows of/],
      [`${id} revenue[EU]`, /chooses no row/],
      [`${id} revenue[row=1] revenue[row=2]`, /cannot be read/],
      [`${id} sum(revenue) region=EU`, /Only format may follow/],
      [`${id} sum(revenue * 2)`, /takes one column/],
      [`${id} 'net cost'[row=2]`, /is null, which is no number/],
      [`${id} revenue[row=1] / 0`, /divides by zero/],
      [`${id} sum(margin_pct)`, /would be wrong/],
      [`${id} sum(year)`, /would be wrong/],
      [`${cut} max(revenue)`, /cut short/],
    ];
    for (const [text, expected] of cases) assert.match(await refusal(`{{calc:${text}}}`), expected);
  });

  await t.test("an unknown directive is an error, but not in code", async () => {
    assert.match(await refusal(`{{tabel:${id}}}`), /is no directive.*value, calc, table, chart/);
    assert.match(await refusal("Text.", { subtitle: "Up {{ growth }}" }), /is no directive/);
    assert.match(await refusal("Text.", { subtitle: `{{table:${id}}}` }), /cannot stand here/);
    assert.match(await refusal(`{{table:${id}\n\nText.`), /is not closed/);
    const texts = [
      "`{{x}}`",
      "``a ` {{chart:b}}``",
      "```\n{{ ref }}\n```",
      "    {{c}}",
      "{{a,b},{c,d}}",
    ];
    const { path } = await write(texts.join("\n\n"));
    const html = fs.readFileSync(path, "utf8");
    for (const text of ["{{x}}", "{{chart:b}}", "{{ ref }}", "{{c}}", "{{a,b},{c,d}}"])
      assert.ok(html.includes(text), text);
  });

  await t.test("a claim passes at its own precision", async () => {
    const cases: [string, string, string?][] = [
      ['"value": 43.8', "pass"],
      ['"value": 43.81', "pass"],
      ['"value": 44', "pass"],
      ['"value": 44.0', "mismatch"],
      ['"value": "43.80"', "mismatch"],
      ['"value": 43.9', "mismatch"],
      ['"value": 40', "mismatch"],
      ['"value": 43.8, "tolerance_pct": 0', "mismatch"],
      ['"value": 0', "mismatch", "a / 200"],
      ['"value": 21, "tolerance_pct": 0', "pass", "round(abs(1 - 1.1 ** 2) * 100, 1)"],
    ];
    const claims = cases.map(
      ([fields, , formula = "a / 2"]) =>
        `{${fields}, "formula": "${formula}", "components": {"a": 87.627}}`,
    );
    const { results } = await server.call("verify_numbers", { claims_json: `[${claims.join()}]` });
    assert.deepEqual(
      cases.map(([fields], at) => [fields, results[at].status]),
      cases.map(([fields, status]) => [fields, status]),
    );
  });

  await t.test("only a claim whose numbers are in the results supports a figure", async () => {
    const cell = `{{value:${id} revenue row=1}}`;
    const cases: [number, string, object, boolean][] = [
      [7000.7, "a * 7", { a: cell }, true],
      [6800.4, "2 * a + b * 7", { a: 2000.2, b: 400 }, true],
      [8123.5, "a + b", { a: 7123.4, b: 1000.1 }, false],
      [8234.5, "8000 + 234.5", {}, false],
      [11000.1, "a + 10000", { a: cell }, false],
      [9300.93, "a * 9.3", { a: cell }, false],
    ];
    const claims: object[] = cases.map(([value, formula, components]) => ({
      value,
      formula,
      components,
    }));
    claims.push({ value: 12900, formula: "a * 12", components: { a: cell }, tolerance_pct: 10 });
    const { all_pass, results } = await server.call("verify_numbers", { claims });
    assert.deepEqual([all_pass, results[2].typed], [true, ["7123.4", "1000.1"]]);
    const values = [...cases.map(([value]) => value), 12900];
    const text = values.map((value) => `That makes ${value.toLocaleString("en-US")}.`).join("\n\n");
    const { figures } = dataOf(await write(text, { result_ids: [id] }));
    assert.deepEqual(
      figures.map(({ kind }: any) => kind === "verified"),
      [...cases.map(([, , , supports]) => supports), false],
    );
    const uncited = await write("That makes 6,800.4.");
    assert.equal(uncited.figures.unverified, 1);
  });
});

test("a figure keeps its scale, and a sum says what it covers", async (t) => {
  const server = await serve(t, {
    "shops.csv": `region,currency,day,amount,margin
North,EUR,2025-06-03,30,12.5%
South,USD,2025-06-04,20,7.5%
All regions,EUR,2025-06-05,50,10%
`,
  });
  const idOf = async (rest: string) => (await server.query(`SELECT ${rest}`)).result_id;
  const draft = (texts: string[]) => ({
    title: "Shops",
    content_markdown: texts.map((text) => `{{${text}}}`).join("\n\n"),
  });
  const id = await idOf("* FROM shops WHERE region != 'All regions' ORDER BY day");
  const cases = {
    [`value:${id} margin row=1 format=percent`]: "12.5%",
    [`calc:${id} avg(margin) format=percent`]: "10.0%",
    [`calc:${id} (margin[row=1] + margin[row=2]) / 2 format=0%`]: "10%",
    [`calc:${id} margin[row=1] / 100 format=percent`]: "12.5%",
    [`calc:${id} margin[row=2] / margin[row=1] format=percent`]: "60.0%",
    [`calc:${id} sum(amount[currency=EUR])`]: "30",
    [`value:${id} day row=1 format=date`]: "3 June 2025",
    [`value:${id} day row=1 format=month`]: "June 2025",
    [`value:${id} day row=1 format=quarter`]: "Q2 2025",
    [`value:${id} day row=1 format=year`]: "2025",
  };
  const { figures } = dataOf(await server.call("generate_report", draft(Object.keys(cases))));
  assert.deepEqual(
    figures.map(({ text }: any) => text),
    Object.values(cases),
  );

  const withTotal = await idOf("region, amount FROM shops");
  for (const [text, cause] of [
    [`calc:${id} sum(amount)`, /differ in currency/],
    [`calc:${withTotal} avg(amount)`, /All regions.* a total of others/],
    [`value:${id} region row=1 format=month`, /needs a date/],
  ] as const)
    assert.match((await server.failure("generate_report", draft([text]))).message, cause);

  const first = await idOf("region, amount FROM shops ORDER BY day LIMIT 2");
  const report = await server.call("generate_report", draft([`calc:${first} sum(amount)`]));
  assert.equal(dataOf(report).figures[0].operands[0].label, "sum of amount of these 2 rows");
  assert.match(report.limitations.join(), /50 is worked out from only the 2 rows/);
});
