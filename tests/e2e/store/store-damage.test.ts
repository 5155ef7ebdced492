// A store that is damaged, or that cannot work, says so. A backup disturbs no one.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { promisify } from "node:util";
import { Daemon, freePort, HOST, PASSWORD, urlOf } from "../../servers/daemon.ts";
import { PSQL } from "../../servers/postgres.ts";
import { fingerprint, range, SHOP } from "../support/data.ts";
import { until } from "../support/engine.ts";
import { PROGRAM, REPOSITORY, Sandbox } from "../support/sandbox.ts";
import { inSqlite } from "../support/sqlite.ts";
import { postgresShop } from "../support/warehouses.ts";

const database = await postgresShop();
const run = promisify(execFile);
const blobsOf = (box: Sandbox) =>
  ["results", "exports", "scratch", "sandboxes"].flatMap((kind) =>
    fs.readdirSync(path.join(box.home, "blobs", kind)).map((name) => `${kind}/${name}`),
  );

test("cube queries and refreshes go on through backups", async (t) => {
  const box = new Sandbox(t, SHOP);
  const server = await box.serve();
  await server.call("edit_cube", { name: "c", sql: "SELECT * FROM orders" });
  await server.call("edit_cube", {
    name: "slow",
    sql: "SELECT price + sleep(0.5) AS price FROM cubes.c",
  });
  let isDone = false;
  const backups = (async () => {
    for (let n = 0; !isDone || n < 2; ++n) await run(PROGRAM, ["backup", `b${n}`], box.options());
  })();
  try {
    assert.deepEqual(await server.rows("SELECT sum(price + sleep(1)) FROM cubes.c"), [[9]]);
    assert.equal((await server.call("refresh_cube", { name: "slow" })).rows, 3);
  } finally {
    isDone = true;
    await backups;
  }
  const env = { ASSAY_HOME: path.join(box.root, "restored") };
  assert.equal(box.run(["restore", "b0"], { env }).status, 0);
  for (const cube of ["c", "slow"])
    assert.deepEqual(await (await box.serve(env)).rows(`SELECT sum(price) FROM cubes.${cube}`), [
      [9],
    ]);
});

test("a backup and doctor name each file that is cut short, changed or missing", async (t) => {
  const box = new Sandbox(t, SHOP);
  const server = await box.serve();
  await server.query("SELECT number FROM numbers(5000)", { max_rows: 5000 });
  await server.call("export_query", { sql: "SELECT * FROM orders" });
  await server.call("create_scratch_table", { name: "s", sql: "SELECT * FROM orders" });
  await server.call("edit_cube", { name: "c", sql: "SELECT * FROM orders" });
  await server.call("create_simulation_sandbox", {
    sandbox_id: "s",
    source_query: "SELECT * FROM orders",
    table_name: "t",
  });
  // With few descriptors to spare, the files are copied.
  execFileSync("prlimit", ["--nofile=66", PROGRAM, "backup", "whole"], box.options());
  const restored = path.join(box.root, "restored");
  assert.equal(box.run(["restore", "whole"], { env: { ASSAY_HOME: restored } }).status, 0);

  const keys = blobsOf(box);
  assert.equal(keys.length, 5);
  const harms: [string, (file: string) => void][] = [
    [
      "is damaged",
      (file) =>
        fs.writeFileSync(
          file,
          fs.readFileSync(file).map((byte, at) => (at === 9 ? byte ^ 1 : byte)),
        ),
    ],
    ["is damaged", (file) => fs.truncateSync(file, fs.statSync(file).size >> 1)],
    ["is missing", (file) => fs.rmSync(file)],
  ];
  for (const [fault, harm] of harms) {
    for (const home of [box.home, restored])
      for (const key of keys) harm(path.join(home, "blobs", key));
    const [backup, doctor] = [
      box.run(["backup", "bad"]),
      box.run(["doctor"], { env: { ASSAY_HOME: restored } }),
    ];
    assert.deepEqual([backup.status, doctor.status, fs.readdirSync(box.work)], [1, 1, ["whole"]]);
    for (const key of keys)
      for (const text of [backup.stderr, doctor.stdout])
        assert.ok(text.includes(`${key} ${fault}`), text);
  }
  const rest = box.run(["backup", "--allow-damaged", "rest"]);
  assert.deepEqual([rest.status, fs.existsSync(path.join(box.work, "rest"))], [0, true]);
  assert.match(rest.stderr, /not whole: 5/);
});

test("a backup and doctor name a result whose rows changed inside the database", async (t) => {
  const box = new Sandbox(t);
  const server = await box.serve();
  await server.query("SELECT 1 WHERE 0");
  const { result_id } = await server.query("SELECT 60");
  assert.equal(box.run(["doctor"]).status, 0);
  inSqlite(
    path.join(box.home, "assay.db"),
    "UPDATE results SET inline_rows = REPLACE(inline_rows, '60', '61')",
  );
  for (const text of [box.run(["backup", "b"]).stderr, box.run(["doctor"]).stdout])
    assert.ok(text.includes(`1 (results/${result_id} is damaged)`), text);
});

test("a write that a crash cut short is no damage", (t) => {
  const box = new Sandbox(t);
  assert.equal(box.run(["call", "export_query", '{"sql": "SELECT 7"}']).status, 0);
  inSqlite(
    path.join(box.home, "assay.db"),
    "INSERT INTO exports (blob_key, owner, created_at, request) VALUES ('exports/never.csv', 'local', 1, '{}')",
  );
  assert.deepEqual([box.run(["backup", "b"]).status, box.run(["doctor"]).status], [0, 0]);
});

test("a backup of a format 6 store finds lost files by their records", (t) => {
  const box = new Sandbox(t);
  execFileSync("tar", [
    "-xzf",
    path.join(REPOSITORY, "tests/formats/6.tar.gz"),
    "--no-same-owner",
    "-C",
    box.root,
  ]);
  assert.equal(box.run(["backup", "whole"]).status, 0);
  const keys = blobsOf(box).filter((key) => !key.endsWith(".zst"));
  for (const key of keys) {
    const file = path.join(box.home, "blobs", key);
    if (/^results|parquet$/.test(key)) fs.truncateSync(file, fs.statSync(file).size >> 1);
    else fs.rmSync(file);
  }
  assert.match(box.run(["backup", "bad"]).stderr, new RegExp(`not whole: ${keys.length} `));
});

test("doctor and backup find a damaged page that no call has read", (t) => {
  const box = new Sandbox(t);
  assert.equal(box.run(["call", "save_query", '{"name": "q", "sql": "SELECT 7"}']).status, 0);
  const file = path.join(box.home, "assay.db");
  const page = Number(
    /\d+/.exec(
      inSqlite(file, "SELECT rootpage FROM sqlite_master WHERE name = 'reports_by_owner'"),
    ),
  );
  fs.writeFileSync(file, fs.readFileSync(file).fill(0xff, (page - 1) * 4096, page * 4096));
  const [doctor, backup] = [box.run(["doctor"]), box.run(["backup", "bad"])];
  assert.deepEqual([doctor.status, backup.status], [1, 1]);
  assert.match(doctor.stdout, /FIX .*assay\.db.* damaged/);
  assert.match(backup.stderr, /assay\.db.* damaged/);
});

for (const [state, harm] of [
  ["empty", fs.truncateSync],
  ["missing", fs.rmSync],
] as const) {
  test(`an assay.db that is ${state} does not become a new store`, (t) => {
    const box = new Sandbox(t);
    assert.equal(box.run(["call", "export_query", '{"sql": "SELECT 7"}']).status, 0);
    const file = path.join(box.home, "assay.db");
    harm(file);
    const before = fingerprint(path.join(box.home, "blobs"));
    for (const command of [
      ["call", "list_saved_queries"],
      ["doctor"],
      ["backup", "b"],
      ["token", "list"],
    ]) {
      const { status, stdout, stderr } = box.run(command);
      assert.equal(status, 1, command.join(" "));
      assert.match(stdout + stderr, new RegExp(`assay\\.db is ${state}, so its records are lost`));
    }
    assert.equal(
      fs.statSync(file, { throwIfNoEntry: false })?.size,
      state === "empty" ? 0 : undefined,
    );
    assert.deepEqual(fingerprint(path.join(box.home, "blobs")), before);
  });
}

test("processes that start at once make one store", async (t) => {
  const box = new Sandbox(t);
  await Promise.all(range(6).map((n) => run(PROGRAM, ["token", "add", `t${n}`], box.options())));
  assert.equal(box.run(["token", "list"]).stdout.match(/^t\d/gm)?.length, 6);
  assert.deepEqual(
    fs.readdirSync(box.home).filter((name) => name.includes("draft")),
    [],
  );
});

/** Debian's PgBouncer before the test's PostgreSQL. Gives its URL. */
async function startPooler(t: TestContext, box: Sandbox, settings: string[]) {
  const port = await freePort();
  const [config, users] = [path.join(box.root, "pgbouncer.ini"), path.join(box.root, "users")];
  fs.writeFileSync(users, `"admin" "${PASSWORD}"\n`);
  const lines = [
    "[databases]",
    `* = host=${HOST} port=${database.port}`,
    "[pgbouncer]",
    `listen_addr = ${HOST}`,
    `listen_port = ${port}`,
  ];
  lines.push("unix_socket_dir =", "auth_type = scram-sha-256", `auth_file = ${users}`, ...settings);
  fs.writeFileSync(config, lines.join("\n") + "\n");
  const url = urlOf("postgres", "admin", PASSWORD, port, "postgres");
  const pooler = new Daemon({
    program: path.join(REPOSITORY, "deps/.pgbouncer/pgbouncer"),
    // It refuses to run as root.
    args: [...(process.getuid?.() === 0 ? ["--user=postgres"] : []), config],
    options: {},
    log: path.join(box.root, "pgbouncer.log"),
    probe: () => run(PSQL, [url, "-Xc", "SELECT 1"]),
    stopSignal: "SIGKILL",
  });
  fs.chmodSync(box.root, 0o755);
  t.after(() => pooler.stop());
  await pooler.start();
  return url;
}

for (const more of ["server_round_robin = 0", "server_round_robin = 1", "default_pool_size = 1"]) {
  test(`a pooler in transaction mode is named as the cause, with ${more}`, async (t) => {
    const box = new Sandbox(t);
    const env = { ASSAY_STATE_URL: await startPooler(t, box, ["pool_mode = transaction", more]) };
    await Promise.all(
      range(3).map(() => run(PSQL, [env.ASSAY_STATE_URL, "-Xc", "SELECT pg_sleep(0.1)"])),
    );
    for (const command of [["call", "list_saved_queries"], ["doctor"], ["backup", "b"]]) {
      const { status, stdout, stderr } = box.run(command, { env });
      assert.equal(status, 1);
      assert.match(
        stdout + stderr,
        /ASSAY_STATE_URL leads to a connection pooler in transaction mode.*session mode/,
      );
    }
    assert.equal(
      (await run(PSQL, [env.ASSAY_STATE_URL, "-XAtc", "SHOW search_path"])).stdout,
      "shop, public\n",
    );
  });
}

test("a pooler in session mode serves the store", async (t) => {
  const box = new Sandbox(t);
  const server = await box.serve({
    ASSAY_STATE_URL: await startPooler(t, box, ["pool_mode = session"]),
  });
  const { query_id } = await server.background("start_query", { sql: "SELECT 42" });
  await until(
    "it is done",
    async () =>
      (await server.background("get_query_results", { query_id })).result?.rows[0][0] === 42,
  );
});
