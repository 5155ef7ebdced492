// Each fault must give a clear error, lose nothing, and be recovered from without a restart.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { sha256, SHOP } from "../support/data.ts";
import { childrenOf, engineOf, isRunning, until } from "../support/engine.ts";
import { faultyProxy, IS_FULL, seeded } from "../support/faults.ts";
import { makeReport } from "../support/http.ts";
import { PROGRAM, Sandbox } from "../support/sandbox.ts";
import type { Server } from "../support/server.ts";
import { inSqlite } from "../support/sqlite.ts";
import { bothShops } from "../support/warehouses.ts";

type Proof = (server: Server) => Promise<unknown>;

/** Each writes something, and gives the check that it is still there. */
const WRITES: ((server: Server, name: string) => Promise<Proof>)[] = [
  ...[3, 3000].map((rows) => async (server: Server, name: string) => {
    const { result_id } = await server.query(`SELECT '${name}', number FROM numbers(${rows})`, {
      max_rows: rows,
    });
    return async (later: Server) => {
      const stored = await later.call("get_result", { result_id });
      assert.deepEqual([stored.total_rows, stored.rows[0][0]], [rows, name]);
    };
  }),
  async (server, name) => {
    await server.call("save_query", { name, sql: `SELECT '${name}'` });
    return async (later) =>
      assert.deepEqual((await later.call("run_saved_query", { name })).rows, [[name]]);
  },
  async (server, name) => {
    const exported = await server.call("export_query", {
      sql: `SELECT '${name}', number FROM numbers(5000)`,
    });
    return async () => assert.equal(sha256(fs.readFileSync(exported.path)), exported.sha256);
  },
  async (server) => {
    const { report_id } = await makeReport(server);
    return async (later) => {
      const file = (await later.call("open_report", { report_id })).path;
      assert.match(fs.readFileSync(file, "utf8").slice(-20), /<\/html>\n$/);
      // It is written again when it is wanted, and thousands would fill a disk.
      fs.rmSync(file);
    };
  },
  async (server, name) => {
    await server.call("create_scratch_table", { name, sql: `SELECT '${name}' AS name` });
    return async (later) => {
      assert.deepEqual(await later.rows(`SELECT * FROM scratch.${name}`), [[name]]);
      await later.call("drop_scratch_table", { name });
    };
  },
];

const databases = await bothShops();

async function killRounds(
  t: TestContext,
  rounds: number,
  shared: { ASSAY_STATE_URL?: string } = {},
) {
  const box = new Sandbox(t, SHOP);
  const temporary = path.join(box.root, "tmp");
  fs.mkdirSync(temporary);
  const random = seeded(1);
  let proven = 0;
  for (let round = 0; round < rounds; round++) {
    const proofs: Proof[] = [];
    const pair = await Promise.all([
      box.serve({ TMPDIR: temporary, ...shared }),
      box.serve({ TMPDIR: temporary, ...shared }),
    ]);
    const writers = pair.flatMap((server, side) =>
      WRITES.map(async (write, kind) => {
        for (let count = 0; ; count++)
          proofs.push(await write(server, `n${round}_${side}_${kind}_${count}`));
      }),
    );
    const ended = Promise.allSettled(writers);
    // One round in ten ends while the store and the engines are still starting.
    if (round % 10 !== 1) await until("writing has begun", () => proofs.length > 0);
    const engines: number[] = [];
    for (const server of pair) {
      await sleep(random() * 250);
      engines.push(...childrenOf(server.process.pid));
      await server.kill("SIGKILL");
    }
    for (const { reason } of (await ended) as any[])
      assert.match(reason.message, /^The server ended first/);
    await until("their engines have ended", () => !engines.some(isRunning), 5000);

    const later = await box.serve({ TMPDIR: temporary, ...shared });
    for (const proof of proofs) await proof(later);
    proven += proofs.length;
    await later.query("SELECT 1");
    await later.endInput();
    for (const folder of [temporary, path.join(box.home, "engine")])
      assert.deepEqual(fs.readdirSync(folder), []);
  }
  // A backup reads every record and file.
  const backup = path.join(box.work, "backup");
  assert.equal(box.run(["backup", backup], { env: shared }).status, 0);
  assert.equal(
    box.run(["restore", backup], { env: { ASSAY_HOME: path.join(box.root, "again") } }).status,
    0,
  );
  if (!shared.ASSAY_STATE_URL)
    assert.equal(inSqlite(path.join(box.home, "assay.db"), "PRAGMA integrity_check"), "[('ok',)]");
  t.diagnostic(`${proven} acknowledged writes were found again.`);
}

test("two processes that write at once are killed, round after round", (t) =>
  killRounds(t, IS_FULL ? 200 : 3));
test("so are two that share a store in PostgreSQL", (t) =>
  killRounds(t, IS_FULL ? 30 : 1, { ASSAY_STATE_URL: databases[1].url() }));

const NO_MOUNTS =
  !IS_FULL &&
  spawnSync("unshare", ["-rm", "mount", "-t", "tmpfs", "none", "/mnt"]).status !== 0 &&
  "needs user namespaces";

/** A server whose state folder is a small file system that only it sees. */
async function onOwnDisk(t: TestContext, options: string) {
  const box = new Sandbox(t, SHOP);
  fs.mkdirSync(box.home);
  const server = await box.serve({}, [
    "unshare",
    "-rm",
    "sh",
    "-c",
    `mount -t tmpfs -o ${options},mode=700 none "$ASSAY_HOME" && exec "$0"`,
    PROGRAM,
  ]);
  const inside = (...command: string[]) =>
    spawnSync("nsenter", [
      `--target=${server.process.pid}`,
      "--user",
      "--mount",
      "--preserve-credentials",
      ...command,
    ]);
  return { box, server, inside };
}

test("a full disk", { skip: NO_MOUNTS }, async (t) => {
  const { box, server, inside } = await onOwnDisk(t, "size=16m");
  const proofs = await Promise.all(WRITES.map((write, kind) => write(server, `before${kind}`)));
  const tooLarge = await server.failure("export_query", {
    sql: "SELECT number FROM numbers(9000000)",
  });
  assert.match(tooLarge.message, /No space left/);
  await server.query("SELECT 1");

  inside("sh", "-c", `cat /dev/zero > ${box.home}/filler`);
  const outcomes = [];
  for (let count = 0; count < 30; count++)
    outcomes.push(
      await server.attempt("execute_query", {
        sql: "SELECT number FROM numbers(9000)",
        max_rows: 9000,
      }),
    );
  for (const { error } of outcomes) {
    assert.equal(error.code, "UNAVAILABLE");
    assert.match(error.message, /No space left|disk is full/);
  }

  inside("rm", `${box.home}/filler`);
  proofs.push(...(await Promise.all(WRITES.map((write, kind) => write(server, `after${kind}`)))));
  // The others look at files, which only the server can see.
  for (const proof of proofs.filter((_, at) => ![3, 4].includes(at % WRITES.length)))
    await proof(server);
});

test("a state folder that cannot be written", { skip: NO_MOUNTS }, async (t) => {
  const { box, server, inside } = await onOwnDisk(t, "ro");
  assert.ok((await server.result("tools/list")).tools.length > 0);
  const { code, message } = await server.failure("execute_query", {
    sql: "SELECT count() FROM orders",
  });
  assert.equal(code, "UNAVAILABLE");
  assert.ok(message.includes(box.home) && message.includes("Read-only file system"), message);
  assert.equal(inside("mount", "-o", "remount,rw", box.home).status, 0);
  assert.deepEqual(await server.rows("SELECT count() FROM orders"), [[3]]);
});

for (const database of databases) {
  test(`${database.engine} hangs, and drops connections`, async (t) => {
    const proxy = await faultyProxy(t, database.port);
    const server = await new Sandbox(t).serve({
      ASSAY_URL: database.url().replace(`:${database.port}/`, `:${proxy.port}/`),
      ASSAY_QUERY_TIMEOUT: "1",
    });
    const sql = "SELECT count(*) FROM t";
    const recovers = async () => assert.deepEqual(await server.rows(sql), [[1000]]);
    await recovers();

    proxy.isHanging = true;
    // On a connection that it has, and then on a new one.
    for (let tries = 0; tries < 2; tries++)
      assert.match(
        (await server.failure("execute_query", { sql })).code,
        /^(TIMEOUT|UNAVAILABLE)$/,
      );
    proxy.isHanging = false;
    await recovers();

    proxy.cutAll();
    await sleep(50);
    await recovers();

    // Half a result must never pass for a whole one.
    proxy.cutAfterBytes = 100_000;
    const cut = await server.failure("export_query", {
      sql: `SELECT n FROM ${database.series(200_000)}`,
    });
    assert.equal(cut.code, "UNAVAILABLE");
    proxy.cutAfterBytes = Infinity;
    await recovers();
  });
}

test("an engine that runs out of memory", async (t) => {
  const hungry = { sql: "SELECT length(groupArray(toString(number))) FROM numbers(100000000000)" };
  const limited = await new Sandbox(t, SHOP).serve({ ASSAY_MAX_QUERY_MEMORY_GB: "0.1" });
  assert.match(JSON.stringify(await limited.failure("execute_query", hungry)), /memory/i);
  assert.deepEqual(await limited.rows("SELECT count() FROM orders"), [[3]]);

  // The machine has less than the setting allows.
  const server = await new Sandbox(t, SHOP).serve();
  for (const mebibytes of [5, 50, 400]) {
    const engine = await engineOf(server);
    const mapped =
      Number(/VmSize:\s*(\d+)/.exec(fs.readFileSync(`/proc/${engine}/status`, "utf8"))[1]) * 1024;
    execFileSync("prlimit", [`--pid=${engine}`, `--as=${mapped + (mebibytes << 20)}`]);
    const failure = await server.failure("execute_query", hungry);
    assert.equal(failure.code, "UNAVAILABLE");
    assert.match(JSON.stringify(failure), /memory/i);
    assert.deepEqual(await server.rows("SELECT count() FROM orders"), [[3]]);
    assert.notEqual(await engineOf(server), engine);
  }

  // A query cannot have the engine replaced by naming the fault.
  const engine = await engineOf(server);
  assert.equal(
    (await server.failure("execute_query", { sql: "SELECT throwIf(1, 'std::bad_alloc')" })).code,
    "QUERY_FAILED",
  );
  assert.equal(await engineOf(server), engine);
});
