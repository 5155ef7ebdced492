// The policy inside assay.yaml.
import assert from "node:assert/strict";
import { test } from "node:test";
import { addToken, HttpServer, TOKEN } from "../support/http.ts";
import { Sandbox } from "../support/sandbox.ts";
import { faultOf, PEOPLE, writeConfig } from "./support.ts";

const onlyRegion = (region: string) => `max_rows: 50
policy:
  groups:
    sales: ["token:ana"]
  rules:
    - to: sales
      table: people
      columns: {email: mask}
      rows: region = '${region}'
`;
const SQL = "SELECT min(email), sum(pay) FROM people";

test("it holds, follows the file, and outlasts a fault in it", async (t) => {
  const box = new Sandbox(t, PEOPLE);
  const env = { ASSAY_TOKEN: TOKEN, REGION: "EMEA", MY_SECRET: "tulip47" };
  writeConfig(box, onlyRegion("${REGION}"));
  const token = addToken(box, "ana", ["--role", "analyst"], env);
  const server = await HttpServer.start(box, env);
  const [ana, admin] = [server.as(token), server.as()];
  assert.deepEqual(await ana.rows(SQL), [["***", 30]]);
  assert.deepEqual(await admin.rows(SQL), [["ana@example.com", 70]]);

  writeConfig(box, onlyRegion("APAC"));
  assert.deepEqual(await ana.rows(SQL), [["***", 40]]);

  for (const [text, says] of [
    [onlyRegion("EMEA").replace("to: sales", "to: sails"), /line 6: sails is no role/],
    [onlyRegion("${UNSET}"), /line 9: .* UNSET, which is not set/],
    [onlyRegion("${MY_SECRET}"), /line 9: .* has the secret MY_SECRET/],
    ["max_rows: 50\npolicy:\n", /no longer has the key policy/],
    ["policy: other.yaml\n", /line 1: a policy must have the keys/],
    ["policy: [\n", /assay\.yaml, line \d/],
    ["", /no longer has the key policy/],
  ] as const) {
    writeConfig(box, text);
    assert.deepEqual(await ana.rows(SQL), [["***", 40]], text);
    const { policy, problems } = await admin.call("system_status");
    assert.equal(policy.is_current, false);
    assert.match(problems.join("\n"), says);
    assert.doesNotMatch(problems.join("\n"), /tulip47/);
  }
  assert.match(server.stderr, /MY_SECRET.*The last good policy holds/);
  assert.doesNotMatch(server.stderr, /tulip47/);

  writeConfig(box, onlyRegion("${REGION}"));
  assert.deepEqual(await ana.rows(SQL), [["***", 30]]);
});

test("check and explain name its rules by their lines", (t) => {
  const box = new Sandbox(t, PEOPLE);
  writeConfig(box, onlyRegion("${REGION:-EMEA}"));
  const good = box.run(["policy", "check"]);
  assert.equal(good.status, 0, good.stdout + good.stderr);
  assert.match(good.stdout, /ok +assay\.yaml:6: default\.people/);
  assert.match(
    box.run(["policy", "explain", "sales", "people"]).stdout,
    /region = 'EMEA', by assay\.yaml:6/,
  );
  box.write({ "next.yaml": onlyRegion("EMEA").replace("email", "mail") }, box.work);
  const bad = box.run(["policy", "check", "--config", "next.yaml"]);
  assert.equal(bad.status, 1);
  assert.match(bad.stdout, /FIX +next\.yaml:6, on default\.people: It has no column mail/);
});

test("a fault in it stops start-up, and names its line", (t) => {
  const box = new Sandbox(t, PEOPLE);
  for (const [text, says] of [
    [onlyRegion("EMEA").replace("mask", "'${HOW:-blur}'"), /line 8: blur is no treatment/],
    [onlyRegion("EMEA").replace("rows: r", "row: r"), /line 9: a rule has no key row/],
    ["policy:\n#  rules: []\n", /line 1: policy has no value/],
    ["policy: {}\n", /line 1: the policy is empty/],
    ["policy:\n  rules: []\nlimits: []\n", /line 3: limits is not a setting/],
  ] as const)
    assert.match(faultOf(box, text), says);
});

test("the key may name a file, but two policies stop start-up", async (t) => {
  const box = new Sandbox(t, PEOPLE);
  box.write({ "own.yaml": "rules: [{to: '*', table: people, rows: pay > 15}]" }, box.work);
  writeConfig(box, "policy: own.yaml\n");
  assert.deepEqual(await (await box.serve()).rows("SELECT sum(pay) FROM people"), [[60]]);
  assert.match(
    faultOf(box, onlyRegion("EMEA"), { ASSAY_POLICY: "own.yaml" }),
    /line 2: policy is a second policy, since ASSAY_POLICY names .*own\.yaml/,
  );
});

test("a cube of the file is no way round it, whoever reads it first", async (t) => {
  const box = new Sandbox(t, PEOPLE);
  writeConfig(box, `${onlyRegion("EMEA")}cubes:\n  staff: {sql: SELECT * FROM people}\n`);
  const token = addToken(box, "ana", ["--role", "analyst"]);
  const server = await HttpServer.start(box, { ASSAY_TOKEN: TOKEN });
  const sql = "SELECT min(email), sum(pay) FROM cubes.staff";
  assert.equal((await server.as(token).failure("execute_query", { sql })).code, "NOT_ALLOWED");
  assert.deepEqual(await server.as().rows(sql), [["ana@example.com", 70]]);
});
