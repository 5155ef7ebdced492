// What a text claims, checked against results.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { REPOSITORY, serve } from "../support/sandbox.ts";

const casesOf = (name: string) =>
  JSON.parse(fs.readFileSync(path.join(REPOSITORY, `tests/cases/claims/${name}.json`), "utf8"));
const verdictsOf = ({ unverified }: any) =>
  unverified.map(({ verdict, text, expected }: any) => `${verdict} ${text}: ${expected}`);

test("claims", async (t) => {
  const server = await serve(t);
  const { results, sentences } = casesOf("basic").groups[0];
  const [months, regions] = await Promise.all(
    results.map(async (sql: string) => (await server.query(sql)).result_id),
  );
  const check = (text: string, result_ids = [months, regions]) =>
    server.call("check_text", { text, result_ids });
  const expect = async (cases: [string, string[]][], result_ids?: string[]) => {
    for (const [text, expected] of cases)
      assert.deepEqual(verdictsOf(await check(text, result_ids)), expected, text);
  };
  const on = async (sql: string, more = {}) => [(await server.query(sql, more)).result_id];

  await t.test("a report and check_text flag just the false sentences", async () => {
    for (const { text, label } of sentences) {
      const report = await server.call("generate_report", {
        title: "Findings",
        content_markdown: text,
        result_ids: [months, regions],
      });
      assert.equal(report.unverified.length > 0, label === "wrong", text);
      assert.deepEqual((await check(text)).unverified, report.unverified, text);
    }
  });

  await t.test("a false claim comes back with the right value", () =>
    expect([
      ["North fell 12.5%.", ["contradicted 12.5%: up 12.5%"]],
      ["Revenue in March was $455,900.", ["contradicted $455,900: $389,100"]],
      ["Revenue fell 17.2% from February to March.", ["contradicted 17.2%: 14.7%"]],
      ["South had the lowest revenue.", ["contradicted lowest: West"]],
      ["Orders rose in March.", ["contradicted rose: down"]],
      ["Three of the four regions grew.", ["contradicted Three: 2 of 4"]],
      ["The refund rate improved in March.", ["contradicted improved: up"]],
      ["Churn was 1.1%.", ["unverified 1.1%: null"]],
      ["North's profit was $498,100.", ["contradicted $498,100: $204,300"]],
      ["North's churn was 12.5%.", ["unverified 12.5%: null"]],
      ["Revenue in July was $412,300.", ["unverified $412,300: null"]],
      ["North's revenue in March was $702,400.", ["unverified $702,400: null"]],
    ]),
  );

  await t.test("what is no claim stays unmarked", async () => {
    for (const text of [
      "We should grow West in May, and cut costs.",
      "Why did revenue fall in April?",
      "There are two reasons, and one is price.",
      "Morale is higher than ever.",
    ]) {
      const { figures } = await check(text);
      assert.deepEqual(figures, { cited: 0, matched: 0, verified: 0, unverified: 0 }, text);
    }
  });

  await t.test("another language is not supported on its digits", () =>
    expect([
      ["North fiel um 12,5 %.", ["unverified 12,5 %: null"]],
      ["North a baissé de 12,5 %.", ["unverified 12,5 %: null"]],
      ["North 下降了 12.5%", ["unverified 12.5%: null"]],
    ]),
  );

  await t.test("a cited value is contradicted by its sentence", () => {
    const cite = (words: string) => `{{value:${regions} ${words}}}`;
    return expect([
      [`North made ${cite("revenue region=North")}, up ${cite("change_pct region=North")}%.`, []],
      [`South made ${cite("revenue region=North")}.`, ["contradicted 702,400: 351,800"]],
      [`North fell ${cite("change_pct region=North")}%.`, ["contradicted 12.5%: up 12.5%"]],
      [`North's revenue was ${cite("cost region=North")}.`, ["contradicted 498,100: 702,400"]],
      [`${cite("region row=2")} had the highest revenue.`, ["contradicted highest: North"]],
      [
        `Revenue fell {{calc:${months} revenue[row=4] / revenue[row=3] - 1 format=percent}} in April.`,
        ["contradicted 23.0%: up 23.0%"],
      ],
      [
        `East's revenue was {{calc:${regions} revenue[region=North]}}.`,
        ["contradicted 702,400: 489,250"],
      ],
    ]);
  });

  await t.test("a heading, an earlier sentence and a table's header say what is meant", () =>
    expect([
      ["## East\n\nRevenue was $489,250. Costs were $322,700.", []],
      ["West shrank. Its cost was $171,400.", []],
      ["West shrank. Its cost was $301,900.", ["contradicted $301,900: $171,400"]],
      [
        "| Region | Revenue | Cost |\n|-|-|-|\n| North | 702,400 | 498,100 |\n" +
          "| South | 301,900 | 301,900 |\n| Total | 1,735,950 | 1,294,100 |",
        ["contradicted 301,900: 351,800"],
      ],
    ]),
  );

  await t.test("a denial, a bound on a list and a first time are checked as such", () =>
    expect([
      ["North's revenue was not $702,400.", ["contradicted $702,400: $702,400"]],
      ["Revenue did not rise 23.0% in April.", ["contradicted 23.0%: 23.0%"]],
      ["North and South both had revenue above $600k.", ["contradicted $600k: $351,800"]],
      ["Neither South nor West had revenue above $400k.", []],
      ["Revenue was above $300k in all regions.", ["contradicted in all: 3 of 4"]],
      ["Not every region grew.", []],
      ["Revenue first passed $450k in February.", []],
      ["Revenue first passed $450k in April.", ["contradicted $450k: February 2025"]],
      ["Year-to-date revenue at the end of February was $868k.", []],
      ["February YTD revenue was $456k.", ["contradicted $456k: $868,200"]],
      ["April's annualised revenue is $479k.", ["unverified $479k: null"]],
      ["Revenue growth accelerated in March.", ["unverified accelerated: null"]],
      ["Weekly revenue averaged $433,988.", ["unverified $433,988: null"]],
    ]),
  );

  await t.test("a name that the result lacks is not its total", () =>
    expect([["Central's revenue was $1.74M.", ["unverified $1.74M: null"]]], [regions]),
  );

  await t.test("a list is about the period that leads it in", async () =>
    expect(
      [
        ["June revenue by region:\n\n- North: $231\n- East: $170", []],
        ["June revenue by region:\n\n- North: $442", ["contradicted $442: $231"]],
        ["## June\n\nNorth's revenue was $442.", ["contradicted $442: $231"]],
        ["In June, revenue was $401. North made $442.", ["contradicted $442: $231"]],
        ["In June, revenue was $401. North made $442 in total.", []],
        ["Revenue rose in all regions.", []],
      ],
      await on(
        "SELECT * FROM values('month Date, region String, revenue Int32', ('2025-05-01', 'North', 211), " +
          "('2025-05-01', 'East', 158), ('2025-06-01', 'North', 231), ('2025-06-01', 'East', 170))",
      ),
    ),
  );

  await t.test("a table's figures have their signs and their header's scale", async () => {
    const table = (header: string, ...rows: string[]) =>
      [`| Department | ${header} |`, "|-|-|", ...rows.map((row) => `| ${row} |`)].join("\n");
    await expect(
      [
        [table("Variance", "Marketing | 31,900", "Legal | (21,850)"), []],
        [table("Variance", "Marketing | (31,900)"), ["contradicted 31,900: up 31,900"]],
        [table("Variance", "Legal | 21,850"), ["contradicted 21,850: down 21,850"]],
        [table("Actual ($k)", "Marketing | 152"), []],
        [table("Actual ($k)", "Marketing | 151,900"), ["contradicted 151,900: 151,900"]],
        ["Legal had a favourable variance of $21,850.", []],
        ["Marketing had a favourable variance of $31,900.", ["contradicted $31,900: up $31,900"]],
      ],
      await on(
        "SELECT department, actual, budget, actual - budget AS variance FROM values('department String, " +
          "actual Int32, budget Int32', ('Marketing', 151900, 120000), ('Legal', 288150, 310000)) AS expenses",
      ),
    );
  });

  await t.test("a missing value or month settles nothing", async () =>
    expect(
      [
        ["Every month had revenue above 5.", ["unverified Every: null"]],
        ["Revenue rose 50% in June.", ["unverified 50%: null"]],
      ],
      await on(
        "SELECT * FROM values('month Date, revenue Nullable(Int32)', ('2025-01-01', NULL), " +
          "('2025-02-01', 20), ('2025-06-01', 30))",
      ),
    ),
  );

  await t.test("a derived figure's receipt has its formula and cells", async () => {
    const { path: file } = await server.call("generate_report", {
      title: "Findings",
      content_markdown: "Revenue rose 23.0% in April.",
      result_ids: [months],
    });
    const data = /id="report-data"[^>]*>(.*?)<\/script>/s.exec(fs.readFileSync(file, "utf8"));
    const [{ kind, formula, computed, operands }] = JSON.parse(data[1]).figures;
    assert.deepEqual([kind, formula, computed], ["verified", "(a - b) / b", 89550 / 389100]);
    assert.deepEqual(
      operands.map(({ name, label, value }) => [name, label, value]),
      [
        ["a", "April 2025", 478650],
        ["b", "March 2025", 389100],
      ],
    );
  });

  await t.test("a result that lacks rows gives no total and no ranking", async () => {
    const sql =
      "SELECT concat('shop', toString(number)) AS shop, 100 - number AS sales FROM numbers(9)";
    await expect(
      [
        ["Sales at shop1 were 99.", []],
        ["Total sales were 297.", ["unverified 297: null"]],
        ["shop2 had the lowest sales.", ["unverified lowest: null"]],
      ],
      await on(sql, { max_rows: 3 }),
    );
    await expect(
      [
        ["Total sales were 297.", ["unverified 297: null"]],
        ["These shops had sales of 297.", []],
        ["shop0 had the highest sales.", []],
        ["shop2 had the lowest sales.", ["unverified lowest: null"]],
      ],
      await on(`${sql} ORDER BY sales DESC LIMIT 3`),
    );
  });

  await t.test("units, currencies and long numbers are exact", async () =>
    expect(
      [
        ["Fees were €1.2M, and the wait was 1.5 hours.", []],
        ["Fees were $1.2M.", ["unverified $1.2M: null"]],
        ["The wait was 90 hours.", ["contradicted 90: 1.50"]],
        ["Supply was 123,456,789,012,345,678,901.", []],
        [
          "Supply was 123,456,789,012,345,678,902.",
          ["contradicted 123,456,789,012,345,678,902: 123,456,789,012,345,678,901"],
        ],
      ],
      await on(
        "SELECT 1200000 AS fees_eur, 90 AS wait_minutes, toUInt128('123456789012345678901') AS supply",
      ),
    ),
  );

  await t.test("by default, the results are the analysis's", async () => {
    const call = (name: string, analysis_id: string, args: object) =>
      server.call(name, { ...args, analysis_id });
    const chart = { chart_type: "bar", sql: "SELECT 'Oslo' AS city, 41 AS stores" };
    const { result_id } = await call("quick_chart", "north", chart);
    const text = "Oslo has 41 stores.";
    const own = await call("check_text", "north", { text });
    assert.deepEqual([own.all_supported, own.supported[0].result_id], [true, result_id]);
    assert.equal((await call("check_text", "south", { text })).all_supported, false);
    const error = await server.failure("check_text", { text: "a ".repeat(600_000) });
    assert.equal(error.code, "TOO_LARGE");
  });
});

for (const file of fs.readdirSync(path.join(REPOSITORY, "tests/cases/claims"))) {
  test(`false sentences are flagged and true ones are not: ${file}`, async (t) => {
    const server = await serve(t);
    const outcomes = { wrong: [] as string[], right: [] as string[] };
    let size = 0;
    for (const { results, sentences } of casesOf(path.parse(file).name).groups) {
      const result_ids = [];
      for (const sql of results) result_ids.push((await server.query(sql)).result_id);
      for (const { text, label } of sentences) {
        const { all_supported } = await server.call("check_text", { text, result_ids });
        if (all_supported === (label === "wrong")) outcomes[label].push(text);
        size += 1 / 2;
      }
    }
    const { wrong: missed, right: alarms } = outcomes;
    t.diagnostic(
      `Of ${size} each, ${missed.length} were missed and ${alarms.length} were false alarms`,
    );
    assert.ok(missed.length <= size * 0.1, missed.join("\n"));
    assert.ok(alarms.length <= size * 0.1, alarms.join("\n"));
  });
}
