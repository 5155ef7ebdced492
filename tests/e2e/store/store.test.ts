// Stored results: sharing them, keeping them and letting them go.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fingerprint, range, SHOP } from "../support/data.ts";
import { Sandbox } from "../support/sandbox.ts";
import { payloadOf, type Server } from "../support/server.ts";

// Small results are kept in the database, and large ones in files.
const small = (n: number) => `SELECT ${n} AS n`;
const large = (n: number) => `SELECT ${n} AS n, repeat('x', 20000) AS padding`;
const mixed = (n: number) => (n % 2 ? large(n) : small(n));

async function assertStored(server: Server, replies: any[]) {
  for (const { result_id, rows } of replies) {
    assert.deepEqual((await server.call("get_result", { result_id })).rows, rows);
  }
}

async function isKept(server: Server, { result_id }) {
  const { error } = await server.attempt("get_result", { result_id });
  if (error) assert.equal(error.code, "NOT_FOUND");
  return !error;
}

function blobCount(box: Sandbox) {
  return Object.keys(fingerprint(path.join(box.home, "blobs"))).length;
}

test("the state folder is private, and defaults to the XDG data folder", (t) => {
  const box = new Sandbox(t);
  const places = [
    [{}, box.home],
    [{ ASSAY_HOME: undefined }, path.join(box.root, ".local/share/assay")],
    [
      { ASSAY_HOME: undefined, XDG_DATA_HOME: path.join(box.root, "xdg") },
      path.join(box.root, "xdg/assay"),
    ],
  ] as const;
  for (const [env, home] of places) {
    assert.equal(box.run(["call", "system_status"], { env }).status, 0);
    assert.equal(fs.statSync(home).mode & 0o777, 0o700);
    assert.ok(fs.existsSync(path.join(home, "assay.db")));
  }
});

test("two servers share one new state folder, and read each other's results", async (t) => {
  const box = new Sandbox(t, SHOP);
  const [first, second] = await Promise.all([box.serve(), box.serve()]);
  const work = (server: Server) =>
    Promise.all(range(30).map((n) => server.query(`${mixed(n)} FROM orders LIMIT 1`)));
  const [ofFirst, ofSecond] = await Promise.all([work(first), work(second)]);
  await assertStored(first, ofSecond);
  await assertStored(second, ofFirst);
  assert.equal((await first.call("system_status")).store.results, 60);

  await first.endInput();
  assert.deepEqual(await second.rows("SELECT count() FROM orders"), [[3]]);
});

test("every acknowledged result survives kill -9", async (t) => {
  const box = new Sandbox(t);
  const acknowledged = [];
  for (const count of [1, 20, 60]) {
    const server = await box.serve();
    for (const n of range(500)) server.startQuery(mixed(n));
    await server.message(() => server.received.length > count);
    await server.kill("SIGKILL");
    const replies = server.received.slice(1).map(({ result }) => payloadOf(result));
    assert.ok(
      count <= replies.length && replies.length < 500,
      `The kill came after ${replies.length} replies.`,
    );
    acknowledged.push(...replies);
  }
  await assertStored(await box.serve(), acknowledged);
});

test("a store from a newer version is refused and left untouched", async (t) => {
  const box = new Sandbox(t);
  // The audit log rightly grows, so it is kept elsewhere.
  const env = { ASSAY_AUDIT_DIR: path.join(box.root, "audit") };
  const { result_id } = JSON.parse(
    box.run(["call", "execute_query", JSON.stringify({ sql: large(1) })], { env }).stdout,
  );
  const file = path.join(box.home, "assay.db");
  const bytes = fs.readFileSync(file);
  const userVersionOffset = 60; // In SQLite's file header.
  bytes.writeUInt32BE(999, userVersionOffset);
  fs.writeFileSync(file, bytes);
  const before = fingerprint(box.home);

  const server = await box.serve(env);
  for (const error of [
    await server.failure("execute_query", { sql: large(2) }),
    await server.failure("get_result", { result_id }),
  ]) {
    assert.equal(error.code, "UNAVAILABLE");
    assert.match(error.message, /newer version of assay \(format 999/);
  }
  assert.equal((await server.call("system_status")).healthy, false);
  await server.endInput();
  const doctor = box.run(["doctor"], { env });
  assert.equal(doctor.status, 1);
  assert.match(doctor.stdout, /FIX .*newer version/);
  assert.deepEqual(fingerprint(box.home), before);
});

test("damaged rows are never passed off as the result", async (t) => {
  const box = new Sandbox(t);
  const server = await box.serve();
  const { result_id } = await server.query(large(1));
  fs.truncateSync(path.join(box.home, "blobs/results", result_id), 0);
  const { code, message } = await server.failure("get_result", { result_id });
  assert.deepEqual(
    [code, message],
    ["UNAVAILABLE", `The stored rows of ${result_id} are damaged.`],
  );
});

test("results expire by age", async (t) => {
  const box = new Sandbox(t);
  const patient = await box.serve();
  const old = [await patient.query(small(1)), await patient.query(large(1))];
  const lifeMilliseconds = 1000;
  await sleep(lifeMilliseconds + 100);
  await assertStored(patient, old);
  assert.equal(blobCount(box), 1);

  const hasty = await box.serve({ ASSAY_RESULT_DAYS: (lifeMilliseconds / 86_400_000).toFixed(9) });
  for (const reply of old) assert.equal(await isKept(hasty, reply), false);
  const fresh = await hasty.query(small(2));
  await assertStored(patient, [fresh]);
  assert.equal((await patient.call("system_status")).store.results, 1);
  assert.equal(blobCount(box), 0);
});

test("results expire by total size, oldest first", async (t) => {
  const box = new Sandbox(t);
  const server = await box.serve({ ASSAY_RESULT_MEGABYTES: "0.1" });
  const replies = [];
  for (const n of range(12)) replies.push(await server.query(large(n)));
  const kept = [];
  for (const reply of replies) if (await isKept(server, reply)) kept.push(reply.rows[0][0]);
  // Five would just fit, but expiry frees a little more than it must.
  assert.deepEqual(kept, [8, 9, 10, 11]);
  assert.equal(blobCount(box), 4);
  assert.ok((await server.call("system_status")).store.result_bytes <= 0.1 * 2 ** 20);
});
