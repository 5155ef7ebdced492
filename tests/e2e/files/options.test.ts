// set_table_options, and the same options in the settings.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { parquet, readJsonLines } from "../support/data.ts";
import { addToken, HttpServer } from "../support/http.ts";
import { Sandbox, serve } from "../support/sandbox.ts";
import type { Conversation } from "../support/server.ts";
import { postgresShop } from "../support/warehouses.ts";

const VISITS = { "visits.csv": "day,n\n03/04/2024,1\n05/06/2024,2\n" };
const DAY_FIRST = "2024-04-03";
const MONTH_FIRST = "2024-03-04";
const UNSETTLED = "03/04/2024";
const database = await postgresShop();

const set = (caller: Conversation, options: object, table = "visits") =>
  caller.call("set_table_options", { table, options });
const firstDay = async (caller: Conversation, table = "visits") =>
  (await caller.rows(`SELECT day FROM ${table} ORDER BY n`))[0][0];

test("the call that a warning names settles it, until the option is removed", async (t) => {
  const server = await serve(t, { "eu/visits.csv": VISITS["visits.csv"] });
  const { warnings } = await server.query("SELECT * FROM eu.visits");
  const [, written] = /set_table_options\((\{.*?\}\})\)/.exec(warnings.join()) ?? [];
  const reply = await server.call("set_table_options", JSON.parse(written));
  assert.deepEqual(
    [reply.options, reply.columns[0].type, reply.warnings, reply.problem],
    [{ date_order: "dmy" }, "Nullable(Date32)", [], null],
  );
  assert.equal(await firstDay(server, "eu.visits"), DAY_FIRST);

  const added = await set(server, { types: { n: "text" } }, "eu.visits");
  assert.deepEqual(added.options, { date_order: "dmy", types: { n: "text" } });
  const removed = await set(server, { date_order: null, types: { n: null } }, "eu.visits");
  assert.deepEqual(removed.options, {});
  assert.equal(await firstDay(server, "eu.visits"), UNSETTLED);
});

test("each option changes how its file is read", async (t) => {
  const cases: [string | Uint8Array, object, unknown[]][] = [
    ["x\n03/04/2024\n", { date_order: "mdy" }, [MONTH_FIRST]],
    ["x\n1.234\n", { decimal_mark: "," }, [1234]],
    ["x\n2025-07-01 12:00:00\n", { time_zone: "Europe/Berlin" }, ["2025-07-01T12:00:00+02:00"]],
    ["x^y\n1^2\n", { separator: "^" }, [1, 2]],
    ["a,b\nx,y\n1,2\n", { header_row: 2 }, [1, 2]],
    ["x,y\nu,v\n", { header_row: 0 }, ["x", "y"]],
    ["x,y\n-999,1\n5,2\n", { null_values: [-999] }, [null, 1]],
    ["x\n10115\n", { types: { x: "text" } }, ["10115"]],
    [Buffer.from("x\nKöln\n", "latin1"), { encoding: "windows-1252" }, ["Köln"]],
  ];
  const server = await serve(
    t,
    Object.fromEntries(cases.map(([content], at) => [`${"abcdefghi"[at]}.csv`, content])),
  );
  for (const [at, [, options, row]] of cases.entries()) {
    await set(server, options, "abcdefghi"[at]);
    assert.deepEqual((await server.rows(`FROM ${"abcdefghi"[at]} SELECT *`))[0], row);
  }
});

test("a bad call is refused with its cause, and changes nothing", async (t) => {
  const files = { ...VISITS, "typed.parquet": parquet({ n: [1] }) };
  const server = await serve(t, files, { ASSAY_URL_CRM: database.url("admin") });
  await set(server, { date_order: "dmy" });
  for (const [args, says] of [
    [{ options: { date_ordr: "mdy" } }, /no option date_ordr.*Nearest: date_order/],
    [{ options: { date_order: "ymd" } }, /"dmy" or "mdy"/],
    [{ options: { date_order: "mdy", time_zone: "Mars/Base" } }, /IANA/],
    [{ options: { encoding: "klingon" } }, /iconv/],
    [{ options: { separator: ";;" } }, /one ASCII character/],
    [{ options: { header_row: -1 } }, /header_row must be/],
    [{ options: { header_row: 50 } }, /Nothing was changed/],
    [{ options: { sheet: "Budget" } }, /sheet/],
    [{ options: { types: { n: "money" } } }, /integer, number/],
    [{ options: { types: { dya: "date" } } }, /dya/],
    [{ options: { types: { day: "integer" } } }, /03\/04\/2024.*Nothing was changed/],
    [{ table: "visit" }, /Nearest: .*visits/],
    [{ table: "typed" }, /types of its own/],
    [{ source: "crm" }, /is a server/],
  ] as const) {
    const { message, hint } = await server.failure("set_table_options", {
      table: "visits",
      options: { date_order: "mdy" },
      ...args,
    });
    assert.match(`${message} ${hint}`, says);
  }
  const described = await server.call("describe_table", { table: "visits" });
  assert.deepEqual([described.options, await firstDay(server)], [{ date_order: "dmy" }, DAY_FIRST]);
});

test("an option can be removed from a table that is then unreadable, or gone", async (t) => {
  const box = new Sandbox(t, { "visits.csv": Buffer.from("city\nKöln\n", "latin1") });
  const server = await box.serve();
  await set(server, { encoding: "latin1", header_row: 1 });
  assert.match((await set(server, { encoding: null })).problem, /visits.csv cannot be read/);
  fs.rmSync(path.join(box.data, "visits.csv"));
  assert.deepEqual((await set(server, { header_row: null })).options, {});
});

test("a receipt keeps the options that its result was read with", async (t) => {
  const server = await serve(t, VISITS);
  await set(server, { date_order: "dmy" });
  const { result_id } = await server.query("SELECT min(day) FROM visits");
  await set(server, { date_order: "mdy" });
  const receipt = await server.call("get_result", { result_id });
  assert.deepEqual(
    [receipt.rows, receipt.table_options],
    [[[DAY_FIRST]], { "default.visits": { date_order: "dmy" } }],
  );
});

test("the options of a combined table hold for its members, and for later ones", async (t) => {
  const month = (n: number) => ({ [`visits_2024-0${n}.csv`]: `day,n\n03/0${n}/2024,${n}\n` });
  const box = new Sandbox(t, { ...month(4), ...month(5) });
  const server = await box.serve();
  await set(server, { date_order: "dmy" });
  box.write(month(6));
  assert.deepEqual(await server.rows("SELECT max(day) FROM visits"), [["2024-06-03"]]);
  assert.equal(await firstDay(server, "`visits_2024-04`"), DAY_FIRST);
});

test("describe_table gives a column's unit", async (t) => {
  const server = await serve(t, { "t.csv": "id,price,share\n1,$5.00,45%\n2,$7.50,5%\n" });
  const { columns } = await server.call("describe_table", { table: "t" });
  assert.deepEqual(
    columns.map((column) => column.unit),
    [undefined, "$", "%"],
  );
});

for (const state of ["local", "shared"]) {
  test(`another process's next query sees an option, with ${state} state`, async (t) => {
    const box = new Sandbox(t, VISITS);
    if (state === "shared") await database.sql("CREATE DATABASE options");
    const env = (home: string) =>
      state === "local"
        ? {}
        : {
            ASSAY_STATE_URL: database.url("admin", "options"),
            ASSAY_HOME: path.join(box.root, home),
          };
    const [one, other] = [await box.serve(env("one")), await box.serve(env("other"))];
    assert.equal(await firstDay(other), UNSETTLED);
    await set(one, { date_order: "dmy" });
    assert.equal(await firstDay(other), DAY_FIRST);

    await Promise.all([set(one, { date_order: "mdy" }), set(other, { null_values: ["?"] })]);
    assert.deepEqual((await set(one, {})).options, { date_order: "mdy", null_values: ["?"] });
    assert.equal(await firstDay(other), MONTH_FIRST);
  });
}

test("options belong to their data folder, and are in a backup", async (t) => {
  const box = new Sandbox(t, VISITS);
  await set(await box.serve(), { date_order: "dmy" });
  const [other, further] = [path.join(box.root, "other"), path.join(box.root, "further")];
  box.write(VISITS, other);
  box.write({ "more.csv": "a\n1\n" }, further);
  assert.equal(await firstDay(await box.serve({ ASSAY_DATA: other })), UNSETTLED);
  assert.equal(
    await firstDay(await box.serve({ ASSAY_DATA: `${box.data}:${further}` })),
    DAY_FIRST,
  );

  const env = { ASSAY_HOME: path.join(box.root, "restored") };
  assert.equal(box.run(["backup", "kept"]).status, 0);
  assert.equal(box.run(["restore", "kept"], { env }).status, 0);
  assert.equal(await firstDay(await box.serve(env)), DAY_FIRST);
});

test("assay.yaml gives options, and stored ones stand over them", async (t) => {
  const box = new Sandbox(t, { ...VISITS, "eu/visits.csv": VISITS["visits.csv"] });
  const yaml = (text: string) => box.write({ "assay.yaml": `table_options:\n${text}` }, box.work);
  yaml("  visits: {date_order: dmy, header_row: 1}\n  eu.visits:\n    date_order: mdy\n");
  const server = await box.serve();
  assert.equal(await firstDay(server), DAY_FIRST);
  assert.equal(await firstDay(server, "eu.visits"), MONTH_FIRST);
  await set(server, { date_order: "mdy" });
  assert.equal(await firstDay(server), MONTH_FIRST);
  assert.deepEqual((await set(server, { date_order: null })).options, {
    date_order: "dmy",
    header_row: 1,
  });

  yaml("  visits: {date_order: ymd}\n");
  assert.match(
    box.run(["call", "list_tables"]).stderr,
    /assay\.yaml, line 2: table_options\.visits\.date_order must be/,
  );
  yaml("  visit: {date_order: dmy}\n");
  assert.match(box.run(["doctor"]).stdout, /names visit, which is no file's table/);
});

test("only an admin sets options, and the audit log says what they were", async (t) => {
  const box = new Sandbox(t, VISITS);
  const [admin, analyst] = ["admin", "analyst"].map((role) =>
    addToken(box, role, [`--role=${role}`]),
  );
  const server = await HttpServer.start(box);
  const args = { table: "visits", options: { date_order: "mdy" } };
  assert.equal((await server.as(analyst).failure("set_table_options", args)).code, "NOT_ALLOWED");
  await set(server.as(admin), { date_order: "dmy" });
  await server.as(admin).call("set_table_options", args);
  assert.equal(await firstDay(server.as(analyst)), MONTH_FIRST);

  const folder = path.join(box.home, "security_audit");
  const line = fs
    .readdirSync(folder)
    .flatMap((name) => readJsonLines(path.join(folder, name)))
    .findLast((each) => each.tool_name === "set_table_options");
  assert.deepEqual(
    [line.caller, line.tables, line.previous_options, line.options],
    ["token:admin", ["default.visits"], { date_order: "dmy" }, { date_order: "mdy" }],
  );
});
