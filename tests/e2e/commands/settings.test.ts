// Where settings come from, and what a bad one does.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { namesOf } from "../support/data.ts";
import { type Environment, Sandbox } from "../support/sandbox.ts";

function call(box: Sandbox, tool: string, env: Environment = {}, flags: string[] = []) {
  const { status, stdout, stderr } = box.run([...flags, "call", tool], { env });
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

test("a flag beats the environment, then .env, then assay.yaml, then the default", (t) => {
  const box = new Sandbox(t);
  const maxRows = (env?: Environment, flags?: string[]) =>
    call(box, "system_status", env, flags).limits.max_rows;
  assert.equal(maxRows(), 10_000);
  box.write({ "assay.yaml": "max_rows: 4\n" }, box.work);
  assert.equal(maxRows(), 4);
  box.write({ ".env": "ASSAY_MAX_ROWS=3\n" }, box.work);
  assert.equal(maxRows(), 3);
  assert.equal(maxRows({ ASSAY_MAX_ROWS: "2" }), 2);
  assert.equal(maxRows({ ASSAY_MAX_ROWS: "2" }, ["--max-rows", "1"]), 1);
  assert.equal(maxRows({ WAREHOUSE_ROW_CAP: "5" }), 5);
  assert.equal(maxRows({ WAREHOUSE_ROW_CAP: "5", ASSAY_MAX_ROWS: "2" }), 2);
});

test("doctor shows each value and its origin", (t) => {
  const box = new Sandbox(t);
  box.write({ "assay.yaml": "result_days: 4\n", ".env": "ASSAY_QUERY_TIMEOUT=33\n" }, box.work);
  const { stdout } = box.run(["doctor", "--max-rows=1"], { env: { ASSAY_TOOLSETS: "all" } });
  assert.match(stdout, /^ASSAY_MAX_ROWS +1 +command line/m);
  assert.match(stdout, /^ASSAY_TOOLSETS +all +environment$/m);
  assert.match(stdout, /^ASSAY_QUERY_TIMEOUT +33 +\S*\.env$/m);
  assert.match(stdout, /^ASSAY_RESULT_DAYS +4 +\S*assay\.yaml$/m);
  assert.match(stdout, /^ASSAY_MAX_RESPONSE_BYTES +40000 +default$/m);
});

test("a relative path in a settings file starts at that file's folder", (t) => {
  const box = new Sandbox(t);
  box.write(
    {
      "project/settings.yaml": "data: [one, two.csv]\n",
      "project/one/a.csv": "n\n1\n",
      "project/two.csv": "n\n2\n",
    },
    box.root,
  );
  const env = { ASSAY_DATA: undefined, ASSAY_CONFIG: path.join(box.root, "project/settings.yaml") };
  assert.deepEqual(namesOf(call(box, "list_tables", env).tables), ["a", "two"]);
});

test("a misspelt variable stops start-up, and other programs' variables do not", (t) => {
  const box = new Sandbox(t);
  for (const name of [
    "ALLOWED_DATABASE",
    "WAREHOUSE_SCHEMA",
    "MAX_ROW",
    "ASSAY_DATABASE",
    "ASSAY_DATABSES",
    "ASSAY_DATABASE_CRM",
    "ASSAY_ALLOWED_SCHEMAS",
    "ASSAY_DB",
    "ASSAY_MAXROWS",
    "ASSAY_ROW_LIMIT",
    "ASSAY_TIMEOUT",
    "ASSAY_TOKNE",
    "ASAY_DATABASES",
    "assay_databases",
  ]) {
    const { status, stderr } = box.run([], { env: { [name]: "shop" } });
    assert.equal(status, 2, name);
    assert.match(stderr, new RegExp(`${name} \\(environment\\) is not a setting. Nearest: `));
  }
  for (const name of [
    "IMAGE",
    "VERSION",
    "PATH",
    "PROGRAM",
    "REFERENCE_DATA",
    "SEED",
    "STRESS",
    "UPDATE_SNAPSHOTS",
  ]) {
    const { status, stderr } = box.run([], { env: { [`ASSAY_${name}`]: "1" } });
    assert.equal(status, 0, stderr);
    assert.match(stderr, /It is ignored/);
  }
  assert.equal(box.run([], { env: { MAX_JOBS: "4", ALLOWED_HOSTS: "shop.example" } }).status, 0);
  // Kubernetes sets these for services named assay and assay-db.
  const links = {
    SERVICE_HOST: "10.0.0.5",
    SERVICE_PORT: "80",
    SERVICE_PORT_HTTP: "80",
    PORT: "tcp://10.0.0.5:80",
    PORT_80_TCP: "tcp://10.0.0.5:80",
    PORT_80_TCP_PORT: "80",
  };
  const env = Object.fromEntries(
    ["ASSAY", "ASSAY_DB"].flatMap((service) =>
      Object.entries(links).map(([name, value]) => [`${service}_${name}`, value]),
    ),
  );
  assert.deepEqual(box.run([], { env }), { status: 0, stdout: "", stderr: "" });
});

const BAD = [
  {
    env: { ASSAY_MAX_ROWS: "0" },
    says: /ASSAY_MAX_ROWS \(environment\) must be a whole number from 1/,
  },
  { env: { ASSAY_QUERY_TIMEOUT: "30s" }, says: /ASSAY_QUERY_TIMEOUT .*'30s'/ },
  { env: { QUERY_TIMEOUT_SECONDS: "soon" }, says: /ASSAY_QUERY_TIMEOUT .*QUERY_TIMEOUT_SECONDS/ },
  { env: { ASSAY_LOG_LEVEL: "loud" }, says: /ASSAY_LOG_LEVEL .*debug, info/ },
  { env: { ASSAY_TOOLSETS: "core,shema" }, says: /ASSAY_TOOLSETS.*shema.*schema/ },
  { env: { ASSAY_DATA: "no-such-folder" }, says: /ASSAY_DATA.*no-such-folder/ },
  { env: { ASSAY_CONFIG: "no-such.yaml" }, says: /ASSAY_CONFIG.*no-such\.yaml/ },
  { args: ["--max-rows", "many"], says: /ASSAY_MAX_ROWS .*--max-rows/ },
  { files: { ".env": "ASSAY_RESULT_DAYS=-1\n" }, says: /ASSAY_RESULT_DAYS .*\.env/ },
  {
    files: { "assay.yaml": "max_response_bytes: 5\n" },
    says: /ASSAY_MAX_RESPONSE_BYTES .*assay\.yaml/,
  },
  { files: { ".env": "ASSAY_DATABASE=shop\n" }, says: /ASSAY_DATABASE .*Nearest: ASSAY_DATABASES/ },
  { files: { "assay.yaml": "max_row: 5\n" }, says: /max_row\b.*max_rows/ },
  { files: { "assay.yaml": "max_rows: [\n" }, says: /assay\.yaml/ },
];

for (const { env, args = [], files = {}, says } of BAD) {
  test(`start-up stops at ${JSON.stringify(env ?? (args.length > 0 ? args : files))}`, (t) => {
    const box = new Sandbox(t);
    box.write(files, box.work);
    const { status, stdout, stderr } = box.run(args, { env });
    assert.deepEqual([status, stdout], [2, ""], stderr);
    assert.match(stderr, says);
  });
}

test("another server's limit on access is never skipped in silence", (t) => {
  const call = (env: Environment) => new Sandbox(t).run(["call", "list_databases", "{}"], { env });
  for (const [name, value] of [
    ["WAREHOUSE_AUTH", "PG"],
    ["WAREHOUSE_GOOGLE_ONLY", "1"],
    ["WAREHOUSE_GOOGLE_HD", "shop.example"],
    ["MCP_SURFACE_PROFILE", "team_analytics_v1"],
    ["ASSAY_PROFILE", "praxis"],
  ]) {
    const { status, stderr } = call({ [name]: value });
    assert.equal(status, 2);
    assert.match(stderr, name === "ASSAY_PROFILE" ? /needs ASSAY_MODELS/ : new RegExp(name));
  }
  assert.equal(
    call({
      WAREHOUSE_AUTH: "shared",
      WAREHOUSE_GOOGLE_ONLY: "0",
      MCP_SURFACE_PROFILE: "internal_full",
    }).status,
    0,
  );
  const timed = (WAREHOUSE_STMT_TIMEOUT_MS: string) =>
    new Sandbox(t).run(["call", "system_status"], { env: { WAREHOUSE_STMT_TIMEOUT_MS } });
  assert.equal(JSON.parse(timed("12500").stdout).limits.query_timeout_seconds, 12.5);
  assert.match(timed("30s").stderr, /WAREHOUSE_STMT_TIMEOUT_MS must be a whole number/);
});
