// Backups, and the stores and backups of each released format.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { fingerprint, range, sha256, SHOP } from "../support/data.ts";
import { checkState, fillState } from "../support/kept_state.ts";
import { PROGRAM, REPOSITORY, Sandbox } from "../support/sandbox.ts";
import { inSqlite } from "../support/sqlite.ts";
import { postgresShop } from "../support/warehouses.ts";

const FORMATS = path.join(REPOSITORY, "tests/formats");
const database = await postgresShop();

async function sharedState(name: string) {
  await database.sql(`CREATE DATABASE ${name}`);
  return { ASSAY_STATE_URL: database.url("admin", name) };
}

function succeed(box: Sandbox, args: string[], env = {}) {
  const { status, stderr } = box.run(args, { env });
  assert.equal(status, 0, stderr);
}

test("a backup of a running server moves all its state to PostgreSQL, and back", async (t) => {
  const box = new Sandbox(t, SHOP);
  const { kept, server } = await fillState(box);
  const large = await server
    .as(kept.token)
    .call("export_query", { sql: "SELECT number FROM numbers(400000)" });
  succeed(box, ["backup", "first"]);
  assert.equal(fs.statSync(path.join(box.work, "first")).mode & 0o777, 0o600);

  const shared = { ...(await sharedState("moved")), ASSAY_HOME: path.join(box.root, "replica") };
  succeed(box, ["restore", "first"], shared);
  succeed(box, ["backup", "second"], shared);
  await checkState(box, kept, shared);

  const home = { ASSAY_HOME: path.join(box.root, "again") };
  succeed(box, ["restore", "second"], home);
  await checkState(box, kept, home);
  assert.equal(
    sha256(fs.readFileSync(large.path.replace(box.home, home.ASSAY_HOME))),
    large.sha256,
  );
  assert.deepEqual(fs.readdirSync(box.work).sort(), ["first", "second"]);
  assert.match(
    box.run(["restore", "second"], { env: shared }).stderr,
    /in use, and was left as it is/,
  );
});

test("a backup that is taken while a sandbox changes holds one whole state of it", async (t) => {
  const box = new Sandbox(t);
  const server = await box.serve();
  await server.call("create_simulation_sandbox", {
    sandbox_id: "s",
    source_query: "SELECT 1 AS n",
    table_name: "t",
  });
  const change = (sql: string) => server.call("query_sandbox", { sandbox_id: "s", sql });
  await change("CREATE TABLE fixed ENGINE = MergeTree ORDER BY tuple() AS SELECT 7 AS n");
  let rows = 1;
  const changes = (async () => {
    for (; rows < 13; ++rows) await change(`INSERT INTO t VALUES (${rows + 1})`);
  })();
  const bounds = [];
  for (const n of range(3)) {
    const least = rows;
    await promisify(execFile)(PROGRAM, ["backup", `b${n}`], box.options());
    bounds.push([least, rows + 1]);
  }
  await changes;
  for (const [n, [least, most]] of bounds.entries()) {
    const env = { ASSAY_HOME: path.join(box.root, `home${n}`) };
    succeed(box, ["restore", `b${n}`], env);
    const restored = await box.serve(env);
    const [[all, fixed]] = (
      await restored.call("query_sandbox", {
        sandbox_id: "s",
        sql: "SELECT arraySort(groupArray(n)), (SELECT n FROM fixed) FROM t",
      })
    ).rows;
    assert.deepEqual([all, fixed], [range(all.length).map((each) => each + 1), 7]);
    assert.ok(
      least <= all.length && all.length <= most,
      `${all.length} rows, for ${least} to ${most}`,
    );
  }
});

test("neither command overwrites anything, and a bad backup restores nothing", async (t) => {
  const box = new Sandbox(t);
  const refusal = (args: string[], env = {}) => {
    const { status, stderr } = box.run(args, { env });
    assert.notEqual(status, 0);
    return stderr;
  };
  assert.match(refusal(["backup", "good"]), /There is no store/);
  succeed(box, [
    "call",
    "export_query",
    JSON.stringify({ sql: "SELECT 'canary' || toString(number) FROM numbers(9)" }),
  ]);
  succeed(box, ["call", "save_query", JSON.stringify({ name: "q", sql: "SELECT 777001" })]);
  succeed(box, ["backup", "good"]);
  assert.match(refusal(["backup", "good"]), /exists already/);
  assert.match(refusal(["backup", "missing/file"]), /No such file/);
  assert.match(refusal(["restore", "good"]), /in use/);

  const good = fs.readFileSync(path.join(box.work, "good"));
  const newer = Buffer.from(good);
  newer.writeUInt32BE(9999, 60);
  const changed = (from: string, to: string) =>
    Buffer.from(good.toString("latin1").replaceAll(from, to), "latin1");
  const flipped = {
    blob: changed("canary7", "canary0"),
    record: changed("777001", "777009"),
    audit: changed("arg_hash", "arg_hush"),
  };
  box.write(
    { short: good.subarray(0, good.length >> 1), empty: "", text: "no backup", newer, ...flipped },
    box.work,
  );
  const before = fingerprint(box.work);
  const env = { ASSAY_HOME: path.join(box.root, "new") };
  for (const [file, cause] of Object.entries({
    short: /damaged/,
    empty: /no backup/,
    text: /no backup/,
    newer: /newer version/,
    blob: /damaged/,
    record: /damaged/,
    audit: /damaged/,
    none: /No such file/,
  }))
    assert.match(refusal(["restore", file], env), cause);
  assert.deepEqual(fingerprint(box.work), before);
  succeed(box, ["restore", "good"], env);
});

test("a backup leaves a store in the format that it has", async (t) => {
  const box = new Sandbox(t);
  succeed(box, ["call", "save_query", JSON.stringify({ name: "q", sql: "SELECT 7" })]);
  const store = path.join(box.home, "assay.db");
  const added = [
    "scratch_names",
    "without_notes",
    "activity",
    "signing_keys",
    "accounts",
    "login_attempts",
    "oauth_clients",
    "oauth_grants",
    "oauth_tokens",
  ];
  added.push(
    "turns",
    "definitions",
    "categories",
    "snapshots",
    "attempts",
    "observations",
    "proposals",
    "documents",
    "document_grants",
  );
  added.push("alert_switches", "alert_states", "alert_events", "alert_sweeps", "dossiers");
  for (const table of added) inSqlite(store, `DROP TABLE ${table}`);
  inSqlite(store, "PRAGMA user_version = 4");
  succeed(box, ["backup", "old"]);
  for (const file of [store, path.join(box.work, "old")])
    assert.equal(inSqlite(file, "PRAGMA user_version"), "[(4,)]");
  const env = { ASSAY_HOME: path.join(box.root, "new") };
  succeed(box, ["restore", "old"], env);
  assert.deepEqual(
    await (await box.serve(env)).call("run_saved_query", { name: "q" }).then((reply) => reply.rows),
    [[7]],
  );

  inSqlite(store, "PRAGMA user_version = 9999");
  assert.match(box.run(["backup", "newer"]).stderr, /newer version/);
  assert.match(
    box.run(["backup", "none"], { env: await sharedState("unused") }).stderr,
    /There is no store in .*unused/,
  );
});

test("a backup leaves nothing out in silence, and a restore repeats no audit line", (t) => {
  const box = new Sandbox(t);
  succeed(box, ["call", "export_query", JSON.stringify({ sql: "SELECT 1" })]);
  const [exports, elsewhere] = [path.join(box.home, "blobs/exports"), path.join(box.root, "disk")];
  fs.renameSync(exports, elsewhere);
  fs.symlinkSync(elsewhere, exports);
  box.write({ ".assay-drafts/interrupted/backup": "rows" }, box.work);
  assert.match(box.run(["backup", "good"]).stdout, /Files: 1\. Audit lines: 1\./);
  assert.deepEqual(fs.readdirSync(box.work), ["good"]);

  const withLogIn = (folder: string) =>
    box.run(["backup", path.basename(folder) + ".backup"], { env: { ASSAY_AUDIT_DIR: folder } });
  assert.match(withLogIn(path.join(box.root, "missing")).stderr, /there is no audit log in/);
  assert.match(withLogIn(path.join(box.work, "good")).stderr, /Cannot list/);

  const log = path.join(box.home, "security_audit");
  const lines = () =>
    fs.readdirSync(log).map((name) => fs.readFileSync(path.join(log, name), "utf8"));
  const before = lines();
  succeed(box, ["restore", "good"], {
    ASSAY_HOME: path.join(box.root, "new"),
    ASSAY_AUDIT_DIR: log,
  });
  assert.deepEqual(lines(), before);
});

test("today's format has its fixture", async (t) => {
  const box = new Sandbox(t, SHOP);
  const file = path.join(
    FORMATS,
    `${(await (await box.serve()).call("system_status")).store.format_version}.tar.gz`,
  );
  if (process.env.ASSAY_UPDATE_SNAPSHOTS && !fs.existsSync(file)) {
    const { kept, server } = await fillState(box);
    server.process.kill("SIGTERM");
    await server.ended;
    // A report's file is written again from its record.
    fs.rmSync(path.join(box.home, "blobs/reports"), { recursive: true });
    succeed(box, ["backup", path.join(box.root, "backup")]);
    box.write({ "kept.json": JSON.stringify(kept) }, box.root);
    execFileSync("tar", [
      "-czf",
      file,
      "--owner=0",
      "--group=0",
      "--numeric-owner",
      "-C",
      box.root,
      "state",
      "backup",
      "kept.json",
    ]);
  }
  assert.ok(
    fs.existsSync(file),
    "Make it with ASSAY_UPDATE_SNAPSHOTS=1, and never change the earlier ones.",
  );
});

for (const name of fs.readdirSync(FORMATS)) {
  test(`the store and the backup in ${name} open whole`, async (t) => {
    const box = new Sandbox(t);
    execFileSync("tar", ["-xzf", path.join(FORMATS, name), "--no-same-owner", "-C", box.root]);
    const kept = JSON.parse(fs.readFileSync(path.join(box.root, "kept.json"), "utf8"));
    await checkState(box, kept);
    const shared = {
      ...(await sharedState(`format${parseInt(name)}`)),
      ASSAY_HOME: path.join(box.root, "replica"),
    };
    succeed(box, ["restore", path.join(box.root, "backup")], shared);
    await checkState(box, kept, shared);
  });
}
