// Assistants propose, and only a person accepts.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { SHOP } from "../support/data.ts";
import { addToken, serveShop } from "../support/http.ts";
import { PROGRAM, Sandbox } from "../support/sandbox.ts";

const DRAFT = {
  name: "takings",
  sql: "SELECT sum(price) AS value FROM orders",
  description: "All that was paid",
};

test("a subject gives material, and a draft that runs is queued and goes live only through review", async (t) => {
  const box = new Sandbox(t, SHOP);
  const server = await box.serve();
  const material = await server.call("propose_metric", { subject: "price of orders" });
  assert.deepEqual(
    [material.status, material.tables[0].table, material.tables[0].column_count],
    ["needs_draft", "default.orders", 3],
  );
  assert.match(
    (await server.failure("propose_metric", { ...DRAFT, sql: "SELECT price FROM orders" })).message,
    /more than one row/,
  );
  assert.equal(
    (await server.failure("propose_cube", { name: "c", sql: "DROP TABLE orders" })).code,
    "NOT_READ_ONLY",
  );
  assert.deepEqual((await server.call("list_proposals")).proposals, []);

  const old = await server.call("propose_metric", DRAFT);
  const { proposal_id, validated, sample } = await server.call("propose_metric", {
    ...DRAFT,
    confidence: 0.8,
  });
  assert.deepEqual([validated, Number(sample[0].value)], [true, 9]);
  assert.equal(
    (await server.call("get_proposal", { proposal_id: old.proposal_id })).status,
    "superseded",
  );
  assert.equal((await server.failure("metric", { name: "takings" })).code, "NOT_FOUND");
  for (const name of ["accept_proposal", "reject_proposal"])
    assert.equal(
      (await server.failure("call_tool", { name, arguments: { proposal_id } })).code,
      "NOT_FOUND",
    );

  assert.match(box.run(["review"]).stdout, /2 +metric +takings/);
  assert.match(
    box.run(["review", "show", "2"]).stdout,
    /revision 0.*\+ SELECT sum\(price\).*It gives now.*9/s,
  );
  assert.equal(
    (await server.failure("refine_proposal", { proposal_id, sql: "SELECT nothing" })).code,
    "NOT_FOUND",
  );
  assert.equal(
    (
      await server.call("refine_proposal", {
        proposal_id,
        sql: "SELECT max(price) AS value FROM orders",
      })
    ).status,
    "refined",
  );
  assert.match(box.run(["review", "accept", "2"]).stderr, /has changed since it was read/);
  assert.match(box.run(["review", "show", "2"]).stdout, /revision 1/);
  assert.match(box.run(["review", "accept", "2"]).stdout, /takings is in service as version 1/);
  assert.equal(Number((await server.call("metric", { name: "takings" })).value), 4);
  const accepted = await server.call("get_proposal", { proposal_id });
  assert.deepEqual(
    [accepted.status, accepted.result_name, accepted.description, accepted.confidence],
    ["accepted", "takings", DRAFT.description, 0.8],
  );
  assert.match(
    (await server.failure("withdraw_proposal", { proposal_id })).message,
    /no longer pending/,
  );
  assert.deepEqual(
    (await server.call("search_activity", { tool: "accept_proposal" })).calls.map(
      (call) => call.success,
    ),
    [true, false, false],
  );

  const stale = await server.call("propose_metric", {
    name: "takings",
    description: "Another wording",
  });
  await server.call("edit_metric", DRAFT);
  assert.match(
    box.run(["review", "accept", String(stale.proposal_id)]).stderr,
    /has changed since this draft/,
  );
  assert.equal(
    (await server.call("get_proposal", { proposal_id: stale.proposal_id })).status,
    "pending",
  );
  const refined = await server.call("refine_proposal", {
    proposal_id: stale.proposal_id,
    confidence: 1,
  });
  assert.deepEqual(
    [refined.sql, refined.description, refined.replaces_version],
    [DRAFT.sql, "Another wording", 2],
  );
});

test("on a terminal, review asks about each in turn, and shows no control character", async (t) => {
  const box = new Sandbox(t, SHOP);
  const server = await box.serve();
  await server.call("propose_cube", {
    subject: "Dear orders",
    sql: "SELECT * FROM orders WHERE price < 3 -- \u001b[2K",
  });
  await server.call("propose_metric", DRAFT);
  await server.call("propose_metric", { ...DRAFT, name: "later" });
  const onTerminal = ["-c", "import pty, sys; pty.spawn(sys.argv[1:])", PROGRAM, "review"];
  const { stdout } = spawnSync("python3", onTerminal, {
    ...box.options(),
    input: "a\nr\nToo vague\ns\n",
    encoding: "utf8",
    timeout: 30_000,
  });
  assert.match(stdout, /cubes.dear_orders is in service/);
  assert.ok(!stdout.includes("\u001b"));
  const { proposals } = await server.call("list_proposals");
  assert.deepEqual(
    proposals.map((each) => [each.status, each.notes]),
    [
      ["pending", null],
      ["rejected", "Too vague"],
      ["accepted", null],
    ],
  );
  assert.deepEqual(await server.rows("SELECT count() FROM cubes.dear_orders"), [[2]]);
});

test("a proposal is changed only by its proposer or an admin", async (t) => {
  const server = await serveShop(t);
  const [one, other] = ["one", "other"].map((name) => server.as(addToken(server.box, name)));
  const { proposal_id } = await one.call("propose_metric", DRAFT);
  await other.call("propose_metric", DRAFT);
  for (const tool of ["refine_proposal", "withdraw_proposal"])
    assert.equal((await other.failure(tool, { proposal_id })).code, "NOT_ALLOWED");
  assert.deepEqual(
    (await other.call("list_proposals", { proposed_by: "one" })).proposals.map(
      (each) => each.status,
    ),
    ["pending"],
  );
  assert.equal(
    (await one.call("withdraw_proposal", { proposal_id, reason: "A double" })).status,
    "withdrawn",
  );
});
