// JWTs, from a stand-in for an identity provider.
import assert from "node:assert/strict";
import { createHmac, generateKeyPairSync } from "node:crypto";
import { test, type TestContext } from "node:test";
import { until } from "../support/engine.ts";
import {
  addToken,
  askForPage,
  makeReport,
  PING,
  posting,
  serveShop,
  TOKEN,
  whoami,
} from "../support/http.ts";
import { EC, encode, jwt, now, RSA, startProvider } from "../support/identity_provider.ts";

async function withProvider(t: TestContext, more = {}) {
  const { provider, env } = await startProvider(t);
  const server = await serveShop(t, { ASSAY_TOKEN: undefined, ...env, ...more });
  return { server, provider };
}

test("a link ends with the JWT that made it", async (t) => {
  const { server } = await withProvider(t);
  const { report_id, url } = await makeReport(server.as(jwt()));
  const exp = now() + 4;
  const brief = await server.as(jwt({ exp })).call("open_report", { report_id });
  assert.ok(parseInt(new URL(brief.url).searchParams.get("token")) <= exp);
  await until("the link ends", async () => (await server.status(brief.url)) === 401);
  assert.equal(await server.status(url), 200);
});

test("a dashboard follows the rights in its author's latest JWT", async (t) => {
  const { server } = await withProvider(t, {
    ASSAY_JWT_ROLE_CLAIM: "role",
    ASSAY_JWT_DATABASE_ROLE_CLAIM: "db",
  });
  const rights = { role: "analyst", db: "sales" };
  const [author, reader] = ["author", "reader"].map((sub) => server.as(jwt({ ...rights, sub })));
  const { slug } = await author.call("publish_dashboard", { name: "Sales", html: "<p>" });
  for (const [later, code] of [
    [{ db: "interns" }, "NOT_ALLOWED"],
    [{}, undefined],
    [{ role: "viewer" }, "NOT_ALLOWED"],
  ] as const) {
    await server.as(jwt({ ...rights, ...later, sub: "author" })).call("list_databases");
    const { error } = await askForPage(reader, slug, { can_leak: true });
    assert.equal(error?.code, code, JSON.stringify(later));
  }
});

test("the first database role on a running server shuts out those for whom none was chosen", async (t) => {
  const { server } = await withProvider(t, { ASSAY_TOKEN: TOKEN, ASSAY_TOKEN_ROLE: "analyst" });
  const signedIn = await server.fetch("/signin", {
    headers: { "content-type": "application/x-www-form-urlencoded" },
    body: `token=${TOKEN}`,
  });
  const cookie = signedIn.headers["set-cookie"][0].split(";")[0];
  const wide = addToken(server.box, "wide", ["--no-database-role"]);
  const statuses = () =>
    Promise.all([
      ...[jwt(), TOKEN, wide].map(async (token) => (await whoami(server, token)).status),
      server.status("/app/hub", { headers: { cookie } }),
    ]);
  assert.deepEqual(await statuses(), [200, 200, 200, 200]);
  addToken(server.box, "north", ["--database-role=north"]);
  assert.deepEqual(await statuses(), [403, 403, 200, 403]);
  assert.match((await whoami(server, TOKEN)).body, /ASSAY_DEFAULT_DATABASE_ROLE/);
});

test("a provider's JWT is checked in full", async (t) => {
  const { server, provider } = await withProvider(t);
  assert.equal(provider.fetches, 0);
  assert.deepEqual(await server.as(jwt()).rows("SELECT 1"), [[1]]);
  const { caller, role } = (
    await whoami(server, jwt({ assay_role: "viewer" }, { alg: "ES256", kid: "ec" }, EC.privateKey))
  ).json();
  assert.deepEqual([caller, role], ["jwt:u-17", "viewer"]);
  assert.equal((await whoami(server, jwt({ assay_role: "veiwer" }))).json().role, "viewer");

  const [header, claims, signature] = jwt().split(".");
  const confused = `${encode({ alg: "HS256", kid: "rsa" })}.${claims}`;
  const pem = RSA.publicKey.export({ format: "pem", type: "spki" });
  for (const [token, cause] of [
    [jwt({ exp: now() - 1 }), /expired/],
    [jwt({ exp: undefined }), /when it expires/],
    [jwt({ exp: String(now() + 600) }), /when it expires/],
    [jwt({ nbf: now() + 300 }), /not valid yet/],
    [jwt({ iss: "https://id.example" }), /another issuer/],
    [jwt({ aud: "other" }), /another audience/],
    [jwt({ aud: undefined }), /another audience/],
    [jwt({}, { crit: ["x"] }), /must be signed/],
    [`${encode({ alg: "none" })}.${claims}.`, /must be signed/],
    [
      `${confused}.${createHmac("sha256", pem).update(confused).digest("base64url")}`,
      /must be signed/,
    ],
    [`${header}.${claims}.`, /signature/],
    [`${header}.${jwt({ assay_role: "admin" }).split(".")[1]}.${signature}`, /signature/],
    [jwt({}, { alg: "ES256" }, EC.privateKey), /signature/],
    [
      jwt({}, { jwk: EC.publicKey.export({ format: "jwk" }), kid: undefined }, EC.privateKey),
      /signature/,
    ],
    ["a.b.c", /malformed/],
  ] as const) {
    const { status, body } = await whoami(server, token);
    assert.equal(status, 401, String(cause));
    assert.match(body, cause);
  }
  assert.equal(await server.status(`/mcp?token=${jwt()}`, posting(PING, {})), 401);
  assert.equal(provider.fetches, 1);

  const brief = jwt({ exp: now() + 2 });
  assert.equal((await whoami(server, brief)).status, 200);
  await until(
    "one that was accepted expires",
    async () => (await whoami(server, brief)).status === 401,
    10_000,
  );

  const challenge = (await server.fetch("/mcp", posting(PING, {}))).headers["www-authenticate"];
  const metadata = (await server.fetch(/resource_metadata="(.*?)"/.exec(challenge)[1])).json();
  assert.deepEqual(
    [metadata.resource, metadata.authorization_servers],
    [`${server.url}/mcp`, ["https://id.example/"]],
  );
});

test("new keys are fetched, but not for every made-up id, and an outage is no verdict", async (t) => {
  const { server, provider } = await withProvider(t);
  provider.isUp = false;
  const { status, headers } = await whoami(server, jwt());
  assert.deepEqual([status, headers["retry-after"]], [503, "5"]);
  provider.isUp = true;
  await until("it recovers", async () => (await whoami(server, jwt())).status === 200);

  provider.keys = {
    next: RSA.publicKey,
    weak: generateKeyPairSync("rsa", { modulusLength: 1024 }).publicKey,
  };
  assert.equal((await whoami(server, jwt({}, { kid: "next" }))).status, 200);
  const before = provider.fetches;
  for (let made = 0; made < 20; made++)
    assert.equal((await whoami(server, jwt({}, { kid: `made-${made}` }))).status, 401);
  assert.ok(provider.fetches - before < 10);
  assert.equal((await whoami(server, jwt({ sub: "after the old key was withdrawn" }))).status, 401);
});

// As Entra ID is reported to behave: it is asked for api://app/scope, and writes the scope's own name in `scp`.
test("Entra ID is asked for a scope's full name, and its short one is accepted", async (t) => {
  const iss = "https://login.microsoftonline.com/tenant/v2.0";
  for (const scope of ["api://assay/mcp.read", "mcp.read"]) {
    const { server } = await withProvider(t, {
      ASSAY_JWT_ISSUER: iss,
      ASSAY_JWT_SCOPES: `${scope},offline_access`,
      ASSAY_DEFAULT_DATABASE_ROLE: "staff",
    });
    assert.deepEqual(
      (await server.fetch("/.well-known/oauth-protected-resource/mcp")).json().scopes_supported,
      ["api://assay/mcp.read", "offline_access"],
    );
    assert.match(
      (await server.fetch("/mcp", posting(PING, {}))).headers["www-authenticate"],
      /scope="api:\/\/assay\/mcp.read offline_access"/,
    );
    assert.equal(
      (await whoami(server, jwt({ iss, scp: "other mcp.read" }))).json().database_role,
      "staff",
    );
    for (const scp of ["read", "api://other/mcp.read", undefined])
      assert.equal((await whoami(server, jwt({ iss, scp }))).status, 403);
  }
});

test("claims give the role and the database role, or nothing", async (t) => {
  const { server } = await withProvider(t, {
    ASSAY_JWT_NAME_CLAIM: "email",
    ASSAY_JWT_ROLE_CLAIM: "realm.groups",
    ASSAY_JWT_ROLES: "sales=viewer, data=analyst",
    ASSAY_JWT_DATABASE_ROLE_CLAIM: "https://id.example/db",
    ASSAY_JWT_SCOPES: "read",
    ASSAY_DEFAULT_ROLE: "none",
  });
  const good = {
    email: "u17@id.example",
    scope: "openid read",
    realm: { groups: ["sales", "data", "admin"] },
    "https://id.example/db": "eu",
  };
  assert.deepEqual((await whoami(server, jwt(good))).json(), {
    caller: "jwt:u17@id.example",
    role: "analyst",
    database_role: "eu",
    label: null,
  });
  for (const change of [
    { realm: { groups: ["admin"] } },
    { "https://id.example/db": undefined },
    { "https://id.example/db": ["eu", "us"] },
    { email: undefined },
    { email_verified: false },
    { scope: "openid" },
  ])
    assert.equal(
      (await whoami(server, jwt({ ...good, ...change }))).status,
      403,
      JSON.stringify(change),
    );
});

test("an update by an author whose database role has changed closes a page's earlier versions", async (t) => {
  const { server } = await withProvider(t, { ASSAY_JWT_DATABASE_ROLE_CLAIM: "db" });
  const as = (sub: string, db: string) => server.as(jwt({ sub, db }));
  const page = { name: "Page", html: "<p></p>", shared: true };
  const { slug } = await as("author", "wide").call("publish_dashboard", page);
  const ask = (version: number) =>
    as("reader", "wide").attempt("call_app_tool", {
      app: "dashboard",
      name: "dashboard_query",
      arguments: { slug, version, arguments: { sql: "SELECT 1 AS n" } },
    });
  assert.deepEqual((await ask(1)).rows, [{ n: 1 }]);
  await as("author", "narrow").call("update_dashboard", { slug, notes: "again" });
  for (const version of [1, 2]) assert.match((await ask(version)).error.message, /could send them/);
});
