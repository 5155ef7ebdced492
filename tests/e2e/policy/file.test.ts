// Reading the policy's file, at start-up and when it changes.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { until } from "../support/engine.ts";
import { Sandbox } from "../support/sandbox.ts";
import { idsSeenBy, refusalOf, SALES } from "./sales.ts";
import { serveTeam, writePolicy } from "./support.ts";

const GOOD = "  - {to: [viewer], table: a, deny: true}\n";
const rule = (fields: string) => `rules:\n${GOOD}  - {${fields}}\n`;
const rows = (condition: string) =>
  rule(`to: [viewer], table: t, rows: ${JSON.stringify(condition)}`);
const limit = (fields: string) => `rules: []\nlimits:\n  - {to: [viewer]${fields}}\n`;

// Each fault is on the third line.
const FAULTS: [string, RegExp][] = [
  [`rules:\n${GOOD}limit: []`, /has no key limit\. Nearest: limits/],
  [`rules:\n${GOOD}rules: []`, /rules is set twice/],
  [`rules:\n${GOOD}limits:\n`, /limits has no value/],
  [`rules:\n${GOOD}limits: {to: viewer}`, /limits must be a list/],
  [`rules:\n${GOOD}  - {to: [*], table: t}`, /./],
  [`rules: []\n---\nrules: []`, /a second YAML document/],
  [rule("to: [viewer], table: t, colums: {a: hash}"), /no key colums\. Nearest: columns/],
  [rule("to: [viewer], table: t, columns: [a]"), /columns must be written as name: value/],
  [rule("to: [viewer], table: t, columns: {}"), /columns is empty/],
  [rule("to: [viewer], table: t, columns: {a: hide}"), /hide is no treatment/],
  [rule("to: [viewer], table: t, columns: {a: deny, A: hash}"), /a is set twice/],
  [rule("to: [viewer], table: t, deny: false"), /deny can only be true/],
  [rule("to: [viewer], table: t, deny: ture"), /deny can only be true/],
  [rule("to: [viewer], table: [t, u], deny: true"), /table must be text/],
  [rule("to: [viewer], deny: true"), /either table or function/],
  [rule("to: [viewer], function: f, deny: true"), /a rule for a function permits it/],
  [rule("to: [viewer], table: 'sales.*'"), /a rule with a \* needs/],
  [rule("to: [], table: t, deny: true"), /to must name someone/],
  [rule("table: t, deny: true"), /to must name someone/],
  [rule("to: [analysts], table: t, deny: true"), /no role, group or caller\. Nearest: analyst/],
  [rule("to: ['tokn:ci'], table: t, deny: true"), /no role, group or caller/],
  [rule("to: ['token#2:ci'], table: t, deny: true"), /no role, group or caller/],
  [rule("to: ['user:*@example.com'], table: t, deny: true"), /no role, group or caller/],
  [rule("to: [viewer], source: locl, table: t, deny: true"), /no source locl\. Nearest: local/],
  ["rules: []\ngroups:\n  emea: [emea-sales]", /emea-sales is no role, group or caller/],
  ["rules: []\ngroups:\n  admin: []", /a group cannot be named admin/],
  ["groups:\n  emea: []\n  EMEA: []", /emea is set twice/],
  [rows(""), /rows is empty/],
  [rows("a = 1; SELECT 2"), /must be one condition/],
  [rows("a = 1, b = 2"), /must be one condition/],
  [rows("WHERE a = 1"), /must be one condition/],
  [rows("a = 1) OR (1"), /do not balance/],
  [rows("a IN (1, 2"), /do not balance/],
  [rows("a IN [1, 2)"), /do not balance/],
  [rows("a = 'x"), /not closed/],
  [rows("a = 1 /* AND b"), /not closed/],
  [rows("a = 1 -- and AND b = 2"), /holds a comment/],
  [rows("a = {region}"), /\{region:String\}/],
  [rows("{region:Identifier} = 1"), /\{region:String\}/],
  [rows("a = {r:String} OR a IN {r:Array(String)}"), /both as a list and as one value/],
  ["rules: []\nattributes:\n  viewer: {regoin: EMEA}", /no rule's rows use the attribute regoin/],
  ["rules: []\nclaims:\n  caller: sub", /cannot be set/],
  [limit(""), /a limit needs/],
  [limit(", max_scan_gb: 10GB"), /max_scan_gb must be a number above 0/],
  [limit(", daily_scan_gb: 0"), /daily_scan_gb must be a number above 0/],
  [limit(", min_group_size: 2.5"), /min_group_size must be a whole number/],
];

test("a fault stops start-up, and names its line", (t) => {
  const box = new Sandbox(t, SALES);
  for (const [policy, cause] of FAULTS) {
    const { status, stderr } = box.run([], { env: writePolicy(box, policy) });
    assert.equal(status, 2, policy);
    assert.match(stderr, /policy\.yaml, line 3: /, policy);
    assert.match(stderr, cause, policy);
  }
});

test("an empty or missing file stops start-up, but not the revoking of a token", (t) => {
  const box = new Sandbox(t, SALES);
  const env = writePolicy(box, "# Nothing yet.\n");
  assert.match(box.run(["--http"], { env }).stderr, /line 1: the policy is empty/);
  fs.rmSync(env.ASSAY_POLICY);
  const { status, stderr } = box.run([], { env });
  assert.equal(status, 2);
  assert.match(stderr, /ASSAY_POLICY: .*policy\.yaml cannot be read: there is no such file/);
  for (const action of ["add", "revoke"])
    assert.equal(box.run(["token", action, "ci"], { env }).status, 0);
});

test("signs inside a condition's strings are only text", async (t) => {
  const box = new Sandbox(t, SALES);
  const rows = "region IN ('EMEA', '); -- {x}')\n  AND id IS NOT NULL";
  const server = await box.serve(
    writePolicy(box, { rules: [{ to: "*", table: "customers", rows }] }),
  );
  assert.deepEqual(await idsSeenBy(server), [1]);
});

test("a change holds from the next call, and a faulty one leaves the last good policy", async (t) => {
  const only = (id: number) => `rules:\n  - {to: ["*"], table: customers, rows: id = ${id}}\n`;
  const team = await serveTeam(t, SALES, only(1), { ana: "analyst" });
  const { ana } = team.callers;
  assert.deepEqual(await idsSeenBy(ana), [1]);
  team.setPolicy(only(2));
  assert.deepEqual(await idsSeenBy(ana), [2]);

  team.setPolicy(only(3).replace("rows", "row"));
  const fault = /policy\.yaml, line 2: a rule has no key row\..* The last good policy holds\./;
  await until("the log tells of it, with no call made", () =>
    team.server.log().some((line) => fault.test(line.message)),
  );
  assert.deepEqual(await idsSeenBy(ana), [2]);
  const status = await team.admin.call("system_status");
  assert.deepEqual([status.healthy, status.policy.is_current], [false, false]);
  assert.match(status.problems.join(), fault);
  assert.doesNotMatch(JSON.stringify(await ana.call("system_status")), /no key|\/policy\.yaml/);

  fs.rmSync(team.env.ASSAY_POLICY);
  assert.deepEqual(await idsSeenBy(ana), [2]);
  team.setPolicy("");
  assert.deepEqual(await idsSeenBy(ana), [2]);
  team.setPolicy("rules: []");
  assert.deepEqual(await idsSeenBy(ana), [1, 2, 3]);
  assert.equal((await team.admin.call("system_status")).policy.is_current, true);
});

test("system_status tells a caller which rules bear on them, and names no denied table", async (t) => {
  const policy = `groups: {emea: ["token:ana"]}
rules:
  - {name: emea-only, to: [emea], table: "sales.*", rows: "region = 'EMEA'"}
  - {to: ["*"], table: hr.payroll, deny: true}
  - {to: [viewer], table: customers, columns: {email: hash}}
limits:
  - {to: [analyst], max_scan_gb: 1.5}`;
  const { callers } = await serveTeam(t, SALES, policy, { ana: "analyst" });
  assert.deepEqual((await callers.ana.call("system_status")).policy, {
    your_groups: ["emea"],
    your_rule_count: 2,
    your_rules: [
      { name: "emea-only", table: "sales.*", hides_rows: true },
      { name: "policy.yaml:4", denies_table: true },
    ],
    your_limits: [{ name: "policy.yaml:7", max_scan_gb: 1.5 }],
  });
  assert.equal((await refusalOf(callers.ana, "hr.payroll")).code, "NOT_ALLOWED");
});

test("hashes outlast a restart, and differ between stores", async (t) => {
  const hashIn = async (box: Sandbox) => {
    const rules = [{ to: ["*"], table: "customers", columns: { email: "hash" } }];
    const server = await box.serve(writePolicy(box, { rules }));
    return (await server.rows("SELECT email FROM sales.customers WHERE id = 1"))[0][0];
  };
  const box = new Sandbox(t, SALES);
  const first = await hashIn(box);
  assert.match(first, /^[0-9a-f]{32}$/);
  assert.equal(await hashIn(box), first);
  assert.notEqual(await hashIn(new Sandbox(t, SALES)), first);
});

test("chDB's file() is no way round a rule", async (t) => {
  const box = new Sandbox(t, SALES);
  const policy = (to: string) => ({ rules: [{ to, table: "hr.payroll", deny: true }] });
  const server = await box.serve({
    ASSAY_PROFILE: "clickhouse",
    CLICKHOUSE_ENABLED: "false",
    CHDB_ENABLED: "true",
    ...writePolicy(box, policy("viewer")),
  });
  const read = async () => {
    const query = "SELECT 'pay ' || toString(pay) FROM file('hr/payroll.csv')";
    const call = { name: "run_chdb_select_query", arguments: { query } };
    return JSON.stringify(await server.result("tools/call", call));
  };
  assert.match(await read(), /pay 5000/);
  writePolicy(box, policy("admin"));
  assert.match(await read(), /A policy hides/);
});
