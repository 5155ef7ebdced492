// ${NAME} in assay.yaml, and the sources that the file lists.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { HttpServer, whoami } from "../support/http.ts";
import { Sandbox } from "../support/sandbox.ts";
import { clickHouseShop, postgresShop } from "../support/warehouses.ts";
import { faultOf, PEOPLE, writeConfig } from "./support.ts";

const MARK = "tulip47";
const AWKWARD = `${MARK}@/?#:%41 \${x}"`;

test("a variable comes from the environment, then .env, then its default", (t) => {
  const box = new Sandbox(t);
  writeConfig(box, "max_rows: ${ROW_CAP:-4}\n");
  const maxRows = (env = {}) =>
    JSON.parse(box.run(["call", "system_status"], { env }).stdout).limits.max_rows;
  assert.equal(maxRows(), 4);
  box.write({ ".env": "ROW_CAP=3\n" }, box.work);
  assert.equal(maxRows(), 3);
  assert.equal(maxRows({ ROW_CAP: "2" }), 2);
});

test("a variable that is unset or empty lifts no limit", (t) => {
  const box = new Sandbox(t);
  const text = "max_rows: 5\ndatabases: ${OPEN}\n";
  assert.match(faultOf(box, text), /line 2: databases needs the variable OPEN, which is not set/);
  assert.match(faultOf(box, text, { OPEN: "" }), /line 2: databases .* OPEN, which is empty/);
  assert.match(faultOf(box, "databases: [${OPEN}]\n"), /line 1: .* in quotes/);
});

test("a $ that starts no variable is itself, and $${ gives ${", async (t) => {
  const box = new Sandbox(t);
  const plain = "pa$$word-$HOME-$1-${9}-0123456789$";
  for (const [written, token] of [
    [plain, plain],
    ["0123456789-$${HOME}-0123456789", "0123456789-${HOME}-0123456789"],
  ]) {
    writeConfig(box, `token: ${written}\n`);
    const server = await HttpServer.start(box);
    assert.equal((await server.as(token).call("system_status")).limits.max_rows, 10_000);
    assert.equal((await whoami(server, `${token}x`)).status, 401);
  }
  // The error for a file that needs the upgrade step says what to write.
  assert.match(faultOf(box, "token: 0123456789${abc}\n"), /line 1: .* write \$\$\{/);
});

test("the file lists servers and files, and a password needs no escapes", async (t) => {
  const [postgres, clickHouse] = await Promise.all([postgresShop(), clickHouseShop()]);
  await postgres.sql(`ALTER ROLE reader PASSWORD '${AWKWARD}'`);
  const box = new Sandbox(t, { ...PEOPLE, "visits.csv": "day\n03/04/2025\n" });
  writeConfig(
    box,
    `sources:
  default:
    url: \${SHOP_URL}
    databases: [shop]
  crm: postgres://reader:\${CRM_PASSWORD}@127.0.0.1:\${CRM_PORT}/postgres
  spare: \${SPARE_URL:-}
  local:
    data: ../data
    table_options:
      visits: {date_order: dmy}
`,
  );
  const env = {
    ASSAY_DATA: undefined,
    ASSAY_LOG_LEVEL: "debug",
    SHOP_URL: clickHouse.url(),
    CRM_PASSWORD: AWKWARD,
    CRM_PORT: String(postgres.port),
  };
  const server = await box.serve(env);
  assert.deepEqual(await server.rows("SELECT count() FROM t"), [[1000]]);
  const hidden = await server.failure("execute_query", { sql: "SELECT * FROM vault.secrets" });
  assert.equal(hidden.code, "NOT_ALLOWED");
  assert.deepEqual(await server.rows("SELECT current_user", { source: "crm" }), [["reader"]]);
  assert.deepEqual(await server.rows("SELECT day FROM visits", { source: "local" }), [
    ["2025-04-03"],
  ]);
  const { sources } = await server.call("system_status");
  assert.deepEqual(sources.map(({ name }) => name).sort(), ["crm", "default", "local"]);

  const other = await box.serve({ ...env, ASSAY_URL_CRM: postgres.url() });
  assert.deepEqual(await other.rows("SELECT current_user", { source: "crm" }), [["admin"]]);

  const wrong = { ...env, CRM_PASSWORD: `${AWKWARD}x` };
  const query = ["call", "execute_query", '{"sql": "SELECT 1", "source": "crm"}'];
  const runs = [query, ["doctor"], ["connect", "cursor"]].map((args) =>
    box.run(args, { env: wrong }),
  );
  assert.match(runs[0].stdout, /password/);
  assert.match(runs[1].stdout, /^ASSAY_URL_CRM +postgres:\/\/reader.*assay\.yaml$/m);
  assert.doesNotMatch(JSON.stringify([runs, server.received, server.stderr]), new RegExp(MARK));
});

test("a wrong source names its line", (t) => {
  const box = new Sandbox(t);
  for (const [text, says] of [
    ["  crm: {databases: [a]}", /line 2: sources\.crm needs the key url/],
    ["  crm: {uri: x}", /line 2: sources\.crm\.uri is not a key\. Nearest: url/],
    ["  crm: mysql://127.0.0.1/a", /line 2, as url_crm\) must be a URL that starts with/],
    ["  crm: ./files", /line 2: sources\.crm cannot name files/],
    ["  default: {url: x}\nurl: y", /line 3: url is set twice/],
  ] as const)
    assert.match(faultOf(box, `sources:\n${text}\n`), says);
});

test("a secret is in no error, wherever the file puts it", (t) => {
  const box = new Sandbox(t, PEOPLE);
  const env = {
    ASSAY_DATA: undefined,
    MY_SECRET: AWKWARD,
    MY_TOKEN: `${MARK}@`,
    MY_URL: `mysql://a:${MARK}@127.0.0.1`,
  };
  for (const text of [
    "max_rows: ${MY_SECRET}",
    "toolsets: [core, '${MY_SECRET}']",
    "data: ${MY_SECRET}",
    "data: ${MY_URL}",
    "home: ${MY_SECRET}",
    "dbt_manifest: ${MY_SECRET}",
    "url: ${MY_SECRET}",
    "url: ${MY_URL}",
    "url: postgres://${MY_TOKEN}@127.0.0.1/a",
    "url: postgres://a@127.0.0.1:${MY_SECRET}/a",
    "url: clickhouse://a@127.0.0.1/a?secure=${MY_SECRET}",
    "url: clickhouse://a:${MY_SECRET}@127.0.0.1:port/a",
    "sources: {crm: {url: 'postgres://127.0.0.1/a', databases: '${MY_SECRET}'}}",
    "sources: [{name: '${MY_SECRET}', url: 'postgres://127.0.0.1/a'}]",
    "table_options: {people: {sheet: '${MY_SECRET}'}}",
    "metrics: {a: {sql: 'SELECT {p}', params: {p: '${MY_SECRET}'}}}",
    "cubes: {a: {sql: 'SELECT 1', refresh_minutes: '${MY_SECRET}'}}",
    "policy: ${MY_SECRET}",
    "policy: {rules: [{to: '${MY_SECRET}', table: people, deny: true}]}",
  ]) {
    const said = faultOf(box, text, env);
    assert.match(said, /assay\.yaml, line 1/, text);
    assert.doesNotMatch(said, new RegExp(MARK, "i"), text);
  }
});

test("connect passes the file on, with its variables' names and not their values", async (t) => {
  const box = new Sandbox(t, PEOPLE);
  writeConfig(box, "data: ../data\nmetrics:\n  answer: {sql: 'SELECT ${ANSWER}'}\n");
  const { stdout } = box.run(["connect", "cursor"], {
    env: { ASSAY_DATA: undefined, ANSWER: "4242" },
  });
  const { command, args, env } = JSON.parse(stdout).mcpServers.assay;
  assert.ok(args.includes(`--config=${path.join(box.work, "assay.yaml")}`), stdout);
  assert.deepEqual(env, { ANSWER: "***REDACTED***" });
  const host = await new Sandbox(t).serve({ ASSAY_DATA: undefined, ANSWER: "7" }, [
    command,
    ...args,
  ]);
  assert.equal((await host.call("metric", { name: "answer" })).value, 7);
});
