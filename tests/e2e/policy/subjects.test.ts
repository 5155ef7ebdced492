// Whom a rule is for, and the attributes that its condition is given.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Flow, PASSWORD } from "../auth/oauth_setup.ts";
import { addToken, HttpServer } from "../support/http.ts";
import { jwt, startProvider } from "../support/identity_provider.ts";
import { idsSeenBy, refusalOf, SALES } from "./sales.ts";
import { serveTeam } from "./support.ts";

const limited = (to: string, rows: string) => ({ to: [to], table: "sales.customers", rows });

test("a role is exactly that role, and * is everyone, admins and stdio too", async (t) => {
  const rules = [limited("viewer", "id = 0"), limited("Analyst", "id < 2"), limited("*", "id < 3")];
  const team = await serveTeam(t, SALES, { rules }, { ana: "analyst", boss: "admin" });
  assert.deepEqual(await idsSeenBy(team.callers.ana), [1]);
  assert.deepEqual(await idsSeenBy(team.callers.boss), [1, 2]);
  const local = await team.box.serve(team.env);
  assert.deepEqual(await idsSeenBy(local), [1, 2]);

  team.setPolicy({ rules: [limited("local", "id = 2"), limited("static-key", "id = 3")] });
  assert.deepEqual(await idsSeenBy(local), [2]);
  assert.deepEqual(await idsSeenBy(team.admin), [3]);
});

test("a token is in its groups, nested ones too, after a rotation and when its name is reused", async (t) => {
  const policy = {
    groups: { abroad: ["emea"], emea: ["token:EMEA-Sales", "abroad"], nobody: [] },
    rules: [limited("abroad", "region = 'EMEA'"), limited("nobody", "id = 0")],
  };
  const roles = { "emea-sales": "analyst", other: "analyst" } as const;
  const { box, server, callers } = await serveTeam(t, SALES, policy, roles);
  assert.deepEqual(await idsSeenBy(callers["emea-sales"]), [1]);
  assert.deepEqual(await idsSeenBy(callers.other), [1, 2, 3]);
  const rotated = box.run(["token", "rotate", "emea-sales"]).stdout.trim();
  assert.deepEqual(await idsSeenBy(server.as(rotated)), [1]);
  box.run(["token", "revoke", "emea-sales"]);
  assert.deepEqual(await idsSeenBy(server.as(addToken(box, "emea-sales"))), [1]);
});

test("the file gives attributes to callers and groups", async (t) => {
  const policy = (rows: string) => ({
    groups: { emea: ["token:one", "token:both", "token:own"], apac: ["token:both"] },
    attributes: {
      emea: { region: "EMEA" },
      apac: { region: "APAC" },
      "token:own": { region: "AMER" },
    },
    rules: [limited("analyst", rows)],
  });
  const roles = { one: "analyst", both: "analyst", own: "analyst", none: "analyst" } as const;
  const team = await serveTeam(t, SALES, policy("region IN {region:Array(String)}"), roles);
  const { one, both, own, none } = team.callers;
  assert.deepEqual(await Promise.all([one, both, own].map(idsSeenBy)), [[1], [1, 2], [3]]);
  assert.match((await refusalOf(none)).message, /no attribute region/);

  team.setPolicy(policy("region = {region:String}"));
  assert.deepEqual(await idsSeenBy(one), [1]);
  assert.match((await refusalOf(both)).message, /no attribute region/);
});

test("a user's address is an attribute, and a name typed with the shared password is not", async (t) => {
  const rules = [limited("*", "email = {caller_name:String}")];
  const env = { ASSAY_LOGIN_PASSWORD: "the shared password" };
  const { box, server, setPolicy } = await serveTeam(t, SALES, { rules }, {}, env);
  box.run(["user", "add", "Ben@example.com"], { input: `${PASSWORD}\n` });
  const flow = await Flow.registered(server);
  const signIn = async (fields: object) => server.as((await flow.signIn(fields)).access_token);
  const ben = await signIn({ email: "ben@example.com" });
  const guest = await signIn({ email: "ana@example.com", password: env.ASSAY_LOGIN_PASSWORD });
  assert.deepEqual(await idsSeenBy(ben), [2]);
  assert.match((await refusalOf(guest)).message, /no attribute caller_name/);

  setPolicy({
    rules: [limited("user:ben@example.com", "email != {email:String}"), limited("guest", "id = 3")],
  });
  assert.deepEqual([await idsSeenBy(ben), await idsSeenBy(guest)], [[1, 3], [3]]);
});

test("groups come from a JWT, and a token that leaves them out for their number is refused", async (t) => {
  const { env } = await startProvider(t);
  const policy = {
    groups: { emea: [], apac: ["claim:7F3A-0001", "jwt:u-9"] },
    rules: [limited("emea", "region != 'APAC'"), limited("apac", "region != 'AMER'")],
  };
  const { server, box, setPolicy, env: all } = await serveTeam(t, SALES, policy, {}, env);
  for (const [claims, ids] of [
    [{ groups: "EMEA" }, [1, 3]],
    [{ groups: ["other", "emea", "7F3A-0001"] }, [1]],
    [{ groups: ["viewer", "token:x"] }, [1, 2, 3]],
    [{ sub: "u-9" }, [1, 2]],
    [{}, [1, 2, 3]],
  ] as const)
    assert.deepEqual(await idsSeenBy(server.as(jwt(claims))), ids, JSON.stringify(claims));
  const unlisted = [{ _claim_names: { groups: "src1" } }, { hasgroups: true }, { groups: [{}] }];
  for (const claims of unlisted)
    assert.match((await refusalOf(server.as(jwt(claims)))).message, /does not list them/);

  const nested = await HttpServer.start(box, { ...all, ASSAY_JWT_GROUPS_CLAIM: "realm.teams" });
  assert.deepEqual(await idsSeenBy(nested.as(jwt({ realm: { teams: ["emea"] } }))), [1, 3]);

  setPolicy({ rules: [limited("analyst", "id = 2")] });
  assert.deepEqual(await idsSeenBy(server.as(jwt(unlisted[0]))), [2]);
});

test("claims are attributes, and are bound as values", async (t) => {
  const { env } = await startProvider(t);
  const policy = {
    claims: { region: "https://id.example/region" },
    rules: [limited("*", "region = {region:String} OR id IN {accounts:Array(Int64)}")],
  };
  const { server, setPolicy } = await serveTeam(t, SALES, policy, {}, env);
  const holder = (region: unknown, accounts: unknown) =>
    server.as(jwt({ "https://id.example/region": region, accounts }));
  assert.deepEqual(await idsSeenBy(holder("APAC", [3])), [2, 3]);
  assert.deepEqual(await idsSeenBy(holder("x' OR 1 = 1 --", 1)), [1]);
  assert.match((await refusalOf(holder(undefined, []))).message, /no attribute region/);

  setPolicy({ rules: [limited("*", "email = {email:String}")] });
  const email = "cho@example.com";
  assert.deepEqual(await idsSeenBy(server.as(jwt({ email }))), [3]);
  const unverified = server.as(jwt({ email, email_verified: false }));
  assert.match((await refusalOf(unverified)).message, /no attribute email/);

  setPolicy({ rules: [limited("*", "email = {caller_name:String}")] });
  const posing = jwt({ sub: "ana@example.com", caller_name: email });
  assert.deepEqual(await idsSeenBy(server.as(posing)), [1]);
});

test("without a token at hand, a caller has the claims that they showed last", async (t) => {
  const { env } = await startProvider(t);
  const policy = {
    groups: { emea: [] },
    rules: [limited("emea", "region = {region:String}")],
  };
  const team = await serveTeam(t, SALES, policy, {}, env);
  const explain = () =>
    team.box.run(["policy", "explain", "jwt:u-17", "sales.customers"], { env: team.env }).stdout;
  assert.match(explain(), /Refused +The policy depends on groups, and those of jwt:u-17 are not/);
  await team.server.as(jwt({ groups: ["emea"], region: "EMEA" })).call("list_sources");
  assert.match(explain(), /Groups +emea\n.*\nWith +\{"region":"EMEA"\}/);
  await team.server.as(jwt({ assay_role: "admin" })).call("list_sources");
  assert.match(explain(), /role admin\n.*\nGroups +none\nRows +all/);
});
