// What a policy means for links, models, and row filters that look values up.
import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/engine.ts";
import { makeReport } from "../support/http.ts";
import { clickHouseShop, postgresShop } from "../support/warehouses.ts";
import { SALES } from "./sales.ts";
import { serveTeam } from "./support.ts";

const ROLES = { ana: "analyst", eve: "analyst", vic: "viewer" } as const;
const EMEA = { to: "token:eve", table: "sales.customers", rows: "region = 'EMEA'" };
const PAY = "SELECT region AS item, sum(salary) AS total FROM sales.customers GROUP BY region";

test("a link needs a sign-in if the policy hides what it holds from anyone", async (t) => {
  const { callers, server, tokens } = await serveTeam(t, SALES, { rules: [EMEA] }, ROLES);
  const as = (token: string) => ({ headers: { authorization: `Bearer ${token}` } });
  const linksOf = async (caller: typeof callers.ana, sql: string) => [
    (await makeReport(caller, sql)).url,
    (await caller.call("export_query", { sql })).url,
  ];
  for (const link of await linksOf(callers.ana, PAY)) {
    assert.equal(await server.status(link), 401);
    assert.equal(await server.status(link, as(tokens.eve)), 403);
    assert.match((await server.fetch(link, as(tokens.vic))).body, /APAC/);

    const sent = await server.fetch(link, { headers: { accept: "text/html" } });
    const next = String(
      new URL(String(sent.headers.location), server.url).searchParams.get("next"),
    );
    const entered = await server.fetch("/signin", {
      body: new URLSearchParams({ token: tokens.ana, next }).toString(),
      headers: { "content-type": "application/x-www-form-urlencoded", origin: server.url },
    });
    const cookie = String(entered.headers["set-cookie"]).split(";")[0];
    assert.match(
      (await server.fetch(String(entered.headers.location), { headers: { cookie } })).body,
      /APAC/,
    );
  }
  const harmless = [
    ...(await linksOf(callers.eve, PAY)),
    ...(await linksOf(callers.ana, "SELECT 'all' AS item, sum(pay) AS total FROM hr.payroll")),
  ];
  for (const link of harmless) assert.equal(await server.status(link), 200);
});

test("ASSAY_OPEN_LINKS lets anyone open a link", async (t) => {
  const env = { ASSAY_OPEN_LINKS: "true" };
  const { callers, server } = await serveTeam(t, SALES, { rules: [EMEA] }, ROLES, env);
  assert.equal(await server.status((await makeReport(callers.ana, PAY)).url), 200);
});

test("a rule for all admins lets them make cubes", async (t) => {
  const rules = [{ ...EMEA, to: ["admin", "analyst"], columns: { email: "hash" } }];
  const { admin, callers } = await serveTeam(t, SALES, { rules }, ROLES);
  await admin.call("edit_cube", { name: "people", sql: "SELECT email FROM sales.customers" });
  const { rows, warnings } = await callers.ana.query("SELECT count(*) FROM cubes.people");
  assert.deepEqual(rows, [[1]]);
  assert.match(warnings.join(), /only some rows.*hashes sales\.customers\.email/);
});

test("a receipt names the limit that withheld groups", async (t) => {
  const limits = [{ name: "crowds", to: "analyst", min_group_size: 2 }];
  const { ana } = (await serveTeam(t, SALES, { limits }, ROLES)).callers;
  const { result_id } = await ana.query(PAY);
  assert.match(JSON.stringify(await ana.call("get_result", { result_id })), /"rules":\["crowds"\]/);
});

test("a copy that was made under a row filter says so in each query", async (t) => {
  const { eve } = (await serveTeam(t, SALES, { rules: [EMEA] }, ROLES)).callers;
  await eve.call("create_scratch_table", { name: "pay", sql: PAY });
  const { warnings } = await eve.query("SELECT sum(total) FROM scratch.pay");
  assert.match(warnings.join(), /only some rows of sales\.customers/);
});

test("a checked metric's history is shown to whoever may see the columns that it reads", async (t) => {
  const rules = [{ to: "viewer", table: "sales.customers", columns: { email: "deny" } }];
  const { admin, callers } = await serveTeam(t, SALES, { rules }, ROLES);
  await admin.call("edit_metric", {
    name: "pay",
    sql: "SELECT sum(salary) AS value FROM sales.customers",
    check_sql: "SELECT value < 1 AS ok FROM metric",
  });
  await admin.call("materialize_metric", { name: "pay" });
  assert.match(JSON.stringify(await callers.vic.call("breaching_kpis")), /216000/);
});

test("a model's members that compute with a hash or a mask are not offered", async (t) => {
  const model = {
    cubes: [
      {
        name: "customers",
        sql_table: "sales.customers",
        dimensions: [
          { name: "email", type: "string", sql: "{CUBE}.email" },
          { name: "domain", type: "string", sql: "splitByChar('@', {email})[2]" },
        ],
        measures: [
          { name: "people", type: "count_distinct", sql: "email" },
          { name: "reachable", type: "count", sql: "phone" },
          { name: "phones", type: "count_distinct", sql: "phone" },
          { name: "own", type: "count", filters: [{ sql: "{CUBE}.email LIKE '%example.com'" }] },
        ],
      },
    ],
  };
  const rules = [
    { ...EMEA, to: "viewer", rows: "id > 0", columns: { email: "hash", phone: "mask" } },
  ];
  const files = { ...SALES, "model/customers.yml": JSON.stringify(model) };
  const env = { ASSAY_MODELS: "../data/model" };
  const { admin, callers } = await serveTeam(t, files, { rules }, ROLES, env);
  const ask = (caller: typeof admin, metric: string, ...dimensions: string[]) =>
    caller.attempt("query_metrics", {
      metrics: [`customers.${metric}`],
      dimensions: dimensions.map((name) => `customers.${name}`),
    });
  assert.deepEqual((await ask(callers.vic, "people")).rows, [[3]]);
  assert.deepEqual((await ask(callers.vic, "reachable")).rows, [[3]]);
  assert.equal((await ask(callers.vic, "people", "email")).rows.length, 3);
  for (const [metric, ...dimensions] of [["phones"], ["own"], ["people", "domain"]]) {
    assert.equal((await ask(admin, metric, ...dimensions)).rows[0].at(-1), 3);
    assert.ok((await ask(callers.vic, metric, ...dimensions)).error, metric);
  }
});

const clickhouse = await clickHouseShop();
const postgres = await postgresShop();

for (const server of [clickhouse, postgres]) {
  test(`${server.engine}: stored rows end when a row filter's lookup gives fewer`, async (t) => {
    const engine = server.engine === "postgres" ? "" : "ENGINE = MergeTree ORDER BY id";
    await server.sql(`CREATE TABLE shop.access (who text, id int) ${engine}`);
    await server.sql("INSERT INTO shop.access VALUES ('ana', 1), ('ana', 2), ('eve', 1)");
    const rows = "id IN (SELECT id FROM shop.access WHERE who = {caller_name:String})";
    const policy = { rules: [{ to: "analyst", table: "shop.t", rows }] };
    const { callers } = await serveTeam(t, {}, policy, ROLES, { ASSAY_URL: server.url() });
    const read = async (caller: typeof callers.ana) => {
      const { result_id } = await caller.query("SELECT id FROM shop.t");
      return () => caller.attempt("get_result", { result_id });
    };
    const [anas, eves] = [await read(callers.ana), await read(callers.eve)];
    assert.equal((await anas()).error, undefined);

    await server.sql("INSERT INTO shop.access VALUES ('eve', 3)");
    await server.sql("DELETE FROM shop.access WHERE id = 2");
    await until("the result is withheld", async () => (await anas()).error?.code === "NOT_ALLOWED");
    assert.equal((await eves()).error, undefined);
  });
}

test("the scratch database on a server is no way round a rule", async (t) => {
  const rules = [{ to: "token:eve", table: "shop.t", rows: "id < 3" }];
  const url = postgres.url();
  const env = { ASSAY_URL: url, ASSAY_SCRATCH_URL: url, ASSAY_URL_TWO: url };
  const { ana, eve } = (await serveTeam(t, {}, { rules }, ROLES, env)).callers;
  await ana.call("create_scratch_table", { name: "raw", sql: "SELECT * FROM shop.t" });
  await postgres.sql("CREATE VIEW scratch.theirs AS SELECT * FROM shop.t");
  for (const source of ["default", "two"]) {
    for (const table of ["raw", "theirs"]) {
      const args = { sql: `SELECT count(*) FROM scratch.${table}`, source };
      assert.deepEqual((await ana.call("execute_query", args)).rows, [[1000]]);
      const { error } = await eve.attempt("execute_query", args);
      assert.equal(error?.code, "NOT_ALLOWED", `${table} of ${source}`);
    }
  }
});

test("a rule for a table does not permit a view of the same name", async (t) => {
  await postgres.sql("CREATE SCHEMA api; CREATE VIEW api.t AS SELECT * FROM shop.t");
  const rules = [
    { to: "analyst", table: "shop.t", rows: "id < 3" },
    { to: "*", table: "t", columns: { name: "mask" } },
    { to: "analyst", function: "nosuch" },
    { to: "analyst", table: "shop.t", columns: { id: "hash" } },
  ];
  const { callers, box, env } = await serveTeam(t, {}, { rules }, ROLES, {
    ASSAY_URL: postgres.url(),
  });
  const refusal = await callers.ana.failure("execute_query", { sql: "SELECT * FROM api.t" });
  assert.equal(refusal.code, "NOT_ALLOWED");
  const { stdout } = box.run(["policy", "check"], { env });
  assert.match(stdout, /FIX .*there is no function nosuch/);
  assert.match(stdout, /WARN .*hashes id, but not in .*vault\.secrets/);
});

test("addresses and floats hash alike on each engine, and citext as its lower case", async (t) => {
  await clickhouse.sql(
    "CREATE VIEW shop.visits AS SELECT toIPv4('10.1.2.3') AS ip, 'bob@x.com' AS email, 1e-5 AS share, 1e15 AS size",
  );
  await postgres.sql(`CREATE EXTENSION citext;
    CREATE TABLE shop.visits AS SELECT '10.1.2.3'::inet AS ip, 'Bob@x.com'::citext AS email,
      1e-5::float8 AS share, 1e15::float8 AS size`);
  const rules = [
    {
      to: "analyst",
      table: "visits",
      columns: { ip: "hash", email: "hash", share: "hash", size: "hash" },
    },
  ];
  const env = { ASSAY_URL: clickhouse.url(), ASSAY_URL_PG: postgres.url() };
  const { ana } = (await serveTeam(t, {}, { rules }, ROLES, env)).callers;
  const sql = "SELECT * FROM shop.visits";
  assert.deepEqual(await ana.rows(sql, { source: "pg" }), await ana.rows(sql));
});
