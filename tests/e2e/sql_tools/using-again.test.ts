// What keeps a join across sources fetches its parts again, and ends with the right to read them.
import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { model, Project } from "../support/dbt.ts";
import { addToken, HttpServer, TOKEN } from "../support/http.ts";
import { Sandbox } from "../support/sandbox.ts";
import type { Conversation } from "../support/server.ts";
import { postgresShop } from "../support/warehouses.ts";
import { becomes, type Call } from "./stored_rows.ts";
import { BY_REGION, createCustomers, CUSTOMERS, JOINED, ORDERS, TOTALS } from "./using.ts";

const postgres = await postgresShop();
const env = { ASSAY_URL_CRM: postgres.url("reader") };
const moveSouth = () => postgres.sql("UPDATE shop.customers SET region = 'south' WHERE id = 3");

async function open(t: TestContext) {
  await createCustomers(postgres);
  const box = new Sandbox(t, ORDERS);
  const verify = (id: string) => box.run(["verify", id], { env });
  return { box, verify, server: await box.serve(env) };
}

async function reportOn(server: Conversation, sql: string, args: object = {}) {
  const { result_id } = await server.query(sql, args);
  const content_markdown = `{{value:${result_id} total region=north}}`;
  return (await server.call("generate_report", { title: "North", content_markdown })).path;
}

test("assay verify fetches a subquery again, and the statement of a stored result", async (t) => {
  const { server, verify } = await open(t);
  const first = await server.query(CUSTOMERS.sql, { source: "crm" });
  const { result_id } = await server.query("SELECT * FROM a", {
    using: { a: { result_id: first.result_id } },
  });
  const reports = [
    await reportOn(server, BY_REGION, JOINED),
    await reportOn(server, BY_REGION, { using: { c: { result_id } } }),
  ];
  await server.call("delete_result", { result_id });
  for (const report of reports) assert.match(verify(report).stdout, /1 the same, 0 moved/);
  await moveSouth();
  for (const report of reports) {
    const { status, stdout } = verify(report);
    assert.equal(status, 1);
    assert.match(stdout, /was 55 and is now 50/);
  }
});

test("a chart, a cube and a metric take using, and fetch it each time", async (t) => {
  const { server } = await open(t);
  const charts = [{ sql: BY_REGION, chart_type: "bar", ...JOINED }];
  const [{ result_id }] = (await server.call("generate_charts", { charts })).charts;
  assert.deepEqual((await server.call("get_result", { result_id })).rows, TOTALS);

  const stored = await server.query(CUSTOMERS.sql, { source: "crm" });
  const using = { c: { result_id: stored.result_id } };
  await server.call("edit_cube", { name: "regions", sql: BY_REGION, using });
  const joined = "FROM orders JOIN c ON c.id = customer";
  const sql = `SELECT sum(amount) AS value ${joined} WHERE region = {wanted}`;
  const check_sql = "SELECT value > 50 AS ok FROM metric";
  await server.call("edit_metric", {
    name: "one",
    sql,
    check_sql,
    params: { wanted: "north" },
    using,
  });
  await server.call("edit_metric", {
    name: "all",
    sql: `SELECT sum(amount) AS value ${joined}`,
    using,
  });
  await server.call("edit_metric", { name: "twice", sql: "SELECT 2 * {metric:one} AS value" });
  const value = async (name: string) => (await server.call("metric", { name })).value;
  assert.deepEqual([await value("one"), await value("twice")], [55, 110]);

  await moveSouth();
  assert.deepEqual([await value("one"), await value("twice")], [50, 100]);
  const slices = await server.call("metric", { name: "all", group_by: ["region"] });
  assert.deepEqual((await server.call("get_result", { result_id: slices.result_id })).rows.sort(), [
    ["north", 50],
    ["south", 25],
  ]);
  const cube = "SELECT * FROM cubes.regions ORDER BY 1";
  assert.deepEqual(await server.rows(cube), TOTALS);
  await server.call("refresh_cube", { name: "regions" });
  assert.deepEqual((await server.rows(cube))[0], ["north", 50]);
  assert.equal((await server.call("describe_cube", { name: "regions" })).using.c.source, "crm");
  const withCube = "SELECT sum(total) FROM cubes.regions JOIN c USING (region)";
  assert.deepEqual(await server.rows(withCube, JOINED), [[100]]);

  const clash = { name: "clash", sql: "SELECT {metric:one} + count() AS value FROM c" };
  const other = { c: { source: "crm", sql: "SELECT 1" } };
  const error = await server.failure("edit_metric", { ...clash, using: other });
  assert.match(error.message, /mean different tables by c/);
  const shifted = { name: "earlier", sql: "SELECT {metric:one.-7days} AS value" };
  assert.match((await server.failure("edit_metric", shifted)).message, /parts of using/);
});

test("a part runs as its caller, and a REVOKE reaches all that was made from it", async (t) => {
  await createCustomers(postgres);
  await postgres.sql(`CREATE ROLE northerners; GRANT northerners TO reader;
    GRANT USAGE ON SCHEMA shop TO northerners; GRANT SELECT ON shop.t TO northerners`);
  const box = new Sandbox(t, ORDERS);
  const http = await HttpServer.start(box, { ...env, ASSAY_TOKEN: TOKEN });
  const [admin, ana] = [
    http.as(),
    http.as(addToken(box, "ana", ["--database-role", "northerners"], env)),
  ];
  const args = { sql: BY_REGION, ...JOINED };
  assert.equal((await ana.failure("execute_query", args)).code, "NOT_ALLOWED");

  const { result_id } = await admin.call("execute_query", args);
  const stored = { sql: "SELECT * FROM r", using: { r: { result_id } } };
  assert.equal((await ana.failure("execute_query", stored)).code, "NOT_FOUND");
  await admin.call("create_scratch_table", { name: "kept", ...stored });
  await admin.call("edit_cube", { name: "kept", ...args });
  const reads: Call[] = [
    ["get_result", { result_id }],
    ["execute_query", stored],
    ["execute_query", { sql: "SELECT * FROM scratch.kept" }],
    ["execute_query", { sql: "SELECT * FROM cubes.kept" }],
  ];
  await becomes("ok", admin, reads);
  await postgres.sql("REVOKE SELECT ON shop.customers FROM reader");
  await becomes("NOT_ALLOWED", admin, reads);
});

test("a private model is closed to a part", async (t) => {
  await createCustomers(postgres);
  const project = new Project(t, [model("customers", { tags: ["internal_only"] })], ORDERS);
  const server = await project.serve({ ASSAY_URL: postgres.url() });
  const args = { source: "local", sql: BY_REGION, using: { c: { sql: CUSTOMERS.sql } } };
  assert.equal((await server.failure("execute_query", args)).code, "NOT_ALLOWED");
  const { hint } = await server.failure("execute_query", {
    source: "local",
    sql: "SELECT * FROM customers",
  });
  assert.doesNotMatch(hint, /using/);
});

test("a copy says when it was taken and that its files have changed, and so does assay verify", async (t) => {
  const { box, server, verify } = await open(t);
  const sql = "SELECT 'north' AS region, sum(amount) AS total FROM orders";
  await server.call("create_scratch_table", { name: "sums", sql });
  await server.call("create_scratch_table", { name: "again", sql: "SELECT * FROM scratch.sums" });
  const { refreshed_at } = await server.call("edit_cube", { name: "sums", sql });
  const tables = ["scratch.sums", "scratch.again", "cubes.sums"];
  const told = async (table: string) =>
    (await server.query(`SELECT * FROM ${table}`)).warnings.join();
  assert.equal(await told("cubes.sums"), `cubes.sums is a copy, taken at ${refreshed_at}.`);
  const reports: string[] = [];
  for (const table of tables) {
    assert.match(await told(table), /is a copy, taken at \S+Z\.$/);
    reports.push(await reportOn(server, `SELECT * FROM ${table}`));
  }
  const past = await reportOn(server, "SELECT * FROM cubes.sums", { as_of: refreshed_at });
  box.write({ "other.csv": "a\n1\n" });
  assert.match(verify(reports[0]).stdout, /1 the same/);

  box.write({ "orders.csv": ORDERS["orders.csv"].replace("10", "11") });
  for (const [at, table] of tables.entries()) {
    assert.match(await told(table), /The files of default\.orders have changed since/);
    const { status, stdout } = verify(reports[at]);
    assert.equal(status, 1);
    assert.match(stdout, /^stale .*\n.*default\.orders have changed[^]*0 the same/m);
  }
  assert.equal(verify(past).status, 0);
  await server.call("refresh_cube", { name: "sums" });
  assert.doesNotMatch(await told("cubes.sums"), /changed/);
  assert.match(verify(reports[2]).stdout, /was 75 and is now 76/);

  await server.call("create_scratch_table", { name: "joined", sql: BY_REGION, ...JOINED });
  const ofServer = await reportOn(server, "SELECT * FROM scratch.joined");
  assert.match(verify(ofServer).stdout, /0 the same.*\n1 from a copy whose source was not checked/);
});
