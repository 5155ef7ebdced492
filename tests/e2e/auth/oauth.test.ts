// The built-in OAuth server.
import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import type { AddressInfo } from "node:net";
import { test, type TestContext } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as StreamableV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { makeCertificates } from "../../servers/certificates.ts";
import { launch } from "../support/browser.ts";
import { SHOP } from "../support/data.ts";
import { until } from "../support/engine.ts";
import { bearer, HttpServer } from "../support/http.ts";
import { Sandbox } from "../support/sandbox.ts";
import { payloadOf } from "../support/server.ts";
import { inSqlite } from "../support/sqlite.ts";
import { serveHttp } from "../support/web.ts";

const EMAIL = "lead@shop.example";
const PASSWORD = "their own pässword";
const SHARED = "the one on the wiki";
const REDIRECT = "https://client.example/back?app=1";

async function serveWithUser(t: TestContext, env = {}) {
  const box = new Sandbox(t, SHOP);
  assert.equal(
    box.run(["user", "add", "Lead@Shop.example", "--role=admin"], { input: `${PASSWORD}\n` })
      .status,
    0,
  );
  return Object.assign(await HttpServer.start(box, env), { box });
}

const form = (fields: object, headers = {}) => ({
  headers: { "content-type": "application/x-www-form-urlencoded", ...headers },
  body: new URLSearchParams(fields as any).toString(),
});

/** A client that takes each step by hand. */
class Flow {
  readonly verifier = randomBytes(32).toString("base64url");

  constructor(
    readonly server: HttpServer,
    readonly client_id: string,
  ) {}

  static register(server: HttpServer, metadata = {}) {
    const body = JSON.stringify({
      client_name: "Tests",
      redirect_uris: [REDIRECT],
      token_endpoint_auth_method: "none",
      ...metadata,
    });
    return server.fetch("/register", { body });
  }

  static async registered(server: HttpServer, metadata = {}) {
    return new Flow(server, (await Flow.register(server, metadata)).json().client_id);
  }

  authorize(changes = {}) {
    const code_challenge = createHash("sha256").update(this.verifier).digest("base64url");
    const asked = {
      client_id: this.client_id,
      redirect_uri: REDIRECT,
      response_type: "code",
      code_challenge,
      code_challenge_method: "S256",
      state: "a b&c",
    };
    return this.server.fetch(`/authorize?${new URLSearchParams({ ...asked, ...changes })}`);
  }

  async login(fields = {}, headers = {}) {
    const txn = new URL((await this.authorize()).headers.location).searchParams.get("txn");
    return this.server.fetch(
      "/login",
      form({ txn, email: EMAIL, password: PASSWORD, ...fields }, headers),
    );
  }

  async code(fields = {}) {
    return new URL((await this.login(fields)).headers.location).searchParams.get("code");
  }

  async token(fields: object, headers = {}) {
    return (
      await this.server.fetch("/token", form({ client_id: this.client_id, ...fields }, headers))
    ).json();
  }

  redeem(code: string, changes = {}, headers = {}) {
    return this.token(
      {
        grant_type: "authorization_code",
        code,
        code_verifier: this.verifier,
        redirect_uri: REDIRECT,
        ...changes,
      },
      headers,
    );
  }

  refresh(refresh_token: string) {
    return this.token({ grant_type: "refresh_token", refresh_token });
  }

  async signIn(fields = {}) {
    return this.redeem(await this.code(fields));
  }

  /** The caller, or the status of the refusal. */
  async whoami({ access_token }) {
    const reply = await this.server.fetch("/auth/whoami", { headers: bearer(access_token) });
    return reply.status === 200 ? reply.json() : reply.status;
  }
}

for (const [name, Made, Transport] of [
  ["1.x", ClientV1, StreamableV1],
  ["2.x", Client, StreamableHTTPClientTransport],
] as any[]) {
  test(`the ${name} client signs in through Chromium, and refreshes its token`, async (t) => {
    const server = await serveWithUser(t, { ASSAY_OAUTH_ACCESS_SECONDS: "2" });
    const redirectUrl = `http://${await serveHttp(t, (_request, response) => response.end("Done."))}/callback`;
    const kept: any = {};
    const authProvider = {
      redirectUrl,
      clientMetadata: { client_name: "<img src=x onerror=alert(1)>", redirect_uris: [redirectUrl] },
      clientInformation: () => kept.client,
      saveClientInformation: (client) => void (kept.client = client),
      tokens: () => kept.tokens,
      saveTokens: (tokens) => void (kept.tokens = tokens),
      codeVerifier: () => kept.verifier,
      saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
      discoveryState: () => kept.discovery,
      saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
      redirectToAuthorization: (url: URL) => void (kept.page = url.href),
    };
    const transport = () => new Transport(new URL(`${server.url}/mcp`), { authProvider });
    const first = transport();
    await assert.rejects(new Made({ name: "assay-e2e", version: "1" }).connect(first));

    const browser = await launch();
    t.after(() => browser.close());
    const page = await browser.newPage();
    await page.goto(kept.page);
    assert.match(
      await page.locator("main").innerText(),
      /<img src=x onerror=alert\(1\)> asks.*goes to 127\.0\.0\.1, a program on your own computer/s,
    );
    await page.getByLabel("Email").fill(" LEAD@shop.example");
    await page.getByLabel("Password").fill("not the password");
    await page.keyboard.press("Enter");
    assert.match(await page.getByRole("alert").innerText(), /wrong/);
    await page.getByLabel("Password").fill(PASSWORD);
    await page.getByRole("button", { name: "Sign in" }).click();
    await page.waitForURL(`${redirectUrl}?*`);
    const returned = new URL(page.url()).searchParams;
    await first.finishAuth(Made === Client ? returned : returned.get("code"));

    const client = new Made({ name: "assay-e2e", version: "1" });
    await client.connect(transport());
    server.box.onClose(() => client.close());
    const issued = kept.tokens;
    await until(
      "the token expires",
      async () =>
        (await server.status("/auth/whoami", { headers: bearer(issued.access_token) })) === 401,
    );
    const { rows } = payloadOf(
      await client.callTool({
        name: "execute_query",
        arguments: { sql: "SELECT count() FROM orders" },
      }),
    );
    assert.deepEqual(rows, [[3]]);
    assert.notEqual(kept.tokens.refresh_token, issued.refresh_token);
    for (const secret of [
      PASSWORD,
      "not the password",
      returned.get("code"),
      issued.access_token,
      issued.refresh_token,
      kept.client.client_secret,
    ])
      assert.ok(!server.stderr.includes(secret));
  });
}

test("the flow, step by step", async (t) => {
  const server = await serveWithUser(t, { ASSAY_PUBLIC_URL: "https://Assay.example:443/" });
  const flow = await Flow.registered(server);

  await t.test("the metadata names the public URL", async () => {
    const metadata = (await server.fetch("/.well-known/oauth-authorization-server")).json();
    assert.deepEqual(
      [
        metadata.issuer,
        metadata.token_endpoint,
        metadata.code_challenge_methods_supported,
        metadata.client_id_metadata_document_supported,
      ],
      ["https://assay.example", "https://assay.example/token", ["S256"], false],
    );
    assert.equal(
      (await server.fetch("/.well-known/oauth-protected-resource/mcp")).json().resource,
      "https://assay.example/mcp",
    );
  });

  await t.test("the answer carries the state and the issuer", async () => {
    const { code, ...rest } = Object.fromEntries(
      new URL((await flow.login()).headers.location).searchParams,
    );
    assert.deepEqual(rest, { app: "1", state: "a b&c", iss: "https://assay.example" });
    assert.deepEqual(await flow.whoami(await flow.redeem(code)), {
      caller: `user:${EMAIL}`,
      role: "admin",
      database_role: null,
      label: null,
    });
    assert.match((await flow.login({ deny: "1" })).headers.location, /error=access_denied/);
  });

  await t.test("a bad request sends nobody anywhere", async () => {
    for (const changes of [
      { redirect_uri: "https://client.example/back" },
      { redirect_uri: "https://client.example:8443/back?app=1" },
      { redirect_uri: "https://other.example/back?app=1" },
      { client_id: "client_unknown" },
      { code_challenge: "" },
      { code_challenge_method: "plain" },
      { response_type: "token" },
      { resource: "https://other.example/mcp" },
    ]) {
      const { status, headers } = await flow.authorize(changes);
      assert.deepEqual([status, headers.location], [400, undefined], JSON.stringify(changes));
    }
    assert.equal((await flow.login({ txn: "W10.9999999999.00" })).status, 400);
    assert.equal((await flow.login({}, { origin: "https://other.example" })).status, 403);
  });

  await t.test("a native client may change its port, and is told of its mistakes", async () => {
    const native = await Flow.registered(server, {
      redirect_uris: ["editor://back", "http://localhost/back"],
    });
    assert.match(
      (await native.authorize({ redirect_uri: "http://localhost:4711/back" })).headers.location,
      /\/login\?txn=/,
    );
    assert.equal(
      (await native.authorize({ redirect_uri: "http://localhost:1@other.example/back" })).status,
      400,
    );
    assert.match(
      (await native.authorize({ redirect_uri: "", code_challenge: "" })).headers.location,
      /^http:\/\/localhost\/back\?error=invalid_request/,
    );
  });

  await t.test("only safe redirects can be registered", async () => {
    for (const uri of [
      "http://client.example/",
      "javascript:alert(1)",
      "cursor://file/etc",
      "https://a.example/#x",
      "https://a.example\\@b.example/",
      "https://a@b.example/",
      7,
    ]) {
      const reply = await Flow.register(server, { redirect_uris: [uri] });
      assert.deepEqual(
        [reply.status, reply.json().error],
        [400, "invalid_redirect_uri"],
        String(uri),
      );
    }
    assert.equal(
      (await server.fetch("/register", { body: "{" })).json().error,
      "invalid_client_metadata",
    );
  });

  await t.test("a code needs its verifier, its client and its redirect", async () => {
    const { client_id } = await Flow.registered(server);
    for (const changes of [
      { code_verifier: "x".repeat(43) },
      { client_id },
      { redirect_uri: "https://client.example/" },
    ])
      assert.equal((await flow.redeem(await flow.code(), changes)).error, "invalid_grant");
    assert.equal((await flow.redeem("any", { code_verifier: "" })).error, "invalid_request");
    assert.equal((await flow.token({ grant_type: "password" })).error, "unsupported_grant_type");
    assert.equal(await flow.whoami({ access_token: await flow.code() }), 401);
  });

  await t.test("a replayed code ends the sign-in", async () => {
    const code = await flow.code();
    const tokens = await flow.redeem(code);
    assert.equal((await flow.redeem(code)).error, "invalid_grant");
    assert.equal(await flow.whoami(tokens), 401);
  });

  await t.test("two windows that share a refresh token both stay signed in", async () => {
    const { refresh_token } = await flow.signIn();
    const windows = await Promise.all([flow.refresh(refresh_token), flow.refresh(refresh_token)]);
    for (const tokens of windows)
      assert.equal((await flow.whoami(await flow.refresh(tokens.refresh_token))).role, "admin");
  });

  await t.test(
    "refresh tokens rotate, and one that is replayed after its grace ends the sign-in",
    async () => {
      const age = () =>
        inSqlite(
          `${server.box.home}/assay.db`,
          "UPDATE oauth_tokens SET used = used - 31000 WHERE used <> 0",
        );
      for (const endGrace of [age, (second) => flow.refresh(second.refresh_token)]) {
        const first = await flow.signIn();
        const second = await flow.refresh(first.refresh_token);
        assert.equal((await flow.whoami(second)).role, "admin");
        assert.equal(await flow.whoami({ access_token: second.refresh_token }), 401);
        await endGrace(second);
        assert.equal((await flow.refresh(first.refresh_token)).error, "invalid_grant");
        assert.equal(await flow.whoami(second), 401);
        assert.equal((await flow.refresh(second.refresh_token)).error, "invalid_grant");
      }
      assert.match(
        server.box.run(["call", "search_activity", '{"tool": "sign_in"}']).stdout,
        /It was used before/,
      );
    },
  );

  await t.test("Cursor's own scheme is a redirect", async () => {
    const redirect_uri = "cursor://anysphere.cursor-mcp/oauth/callback";
    const cursor = await Flow.registered(server, { redirect_uris: [redirect_uri] });
    const page = (await cursor.authorize({ redirect_uri })).headers.location;
    assert.match((await server.fetch(page)).body, /a program on your own computer/);
    const { location } = (
      await server.fetch(
        "/login",
        form({ txn: new URL(page).searchParams.get("txn"), email: EMAIL, password: PASSWORD }),
      )
    ).headers;
    assert.ok(location.startsWith(`${redirect_uri}?code=`));
    assert.equal(
      (
        await cursor.whoami(
          await cursor.redeem(new URL(location).searchParams.get("code"), { redirect_uri }),
        )
      ).role,
      "admin",
    );
  });

  await t.test("a confidential client needs its secret", async () => {
    const { client_id, client_secret } = (
      await Flow.register(server, { token_endpoint_auth_method: undefined })
    ).json();
    const confidential = new Flow(server, client_id);
    const code = await confidential.code();
    assert.equal((await confidential.redeem(code)).error, "invalid_client");
    assert.ok(
      (
        await confidential.redeem(
          code,
          {},
          { authorization: `Basic ${btoa(`${client_id}:${client_secret}`)}` },
        )
      ).access_token,
    );
  });

  await t.test("a token counts only at the server that it is for", async () => {
    const elsewhere = await HttpServer.start(server.box, {
      ASSAY_PUBLIC_URL: "https://other.example",
    });
    assert.equal(await new Flow(elsewhere, "").whoami(await flow.signIn()), 401);
  });

  await t.test("revoking, a new password and removal each end access at once", async () => {
    const revoked = await flow.signIn();
    await server.fetch(
      "/revoke",
      form({ client_id: flow.client_id, token: revoked.refresh_token }),
    );
    assert.equal(await flow.whoami(revoked), 401);

    const old = await flow.signIn();
    assert.equal(server.box.run(["user", "password", EMAIL], { input: "short" }).status, 2);
    assert.equal(
      server.box.run(["user", "password", EMAIL], { input: "a newer password\r\n" }).status,
      0,
    );
    assert.deepEqual(
      [await flow.whoami(old), (await flow.refresh(old.refresh_token)).error],
      [401, "invalid_grant"],
    );

    const last = await flow.signIn({ password: "a newer password" });
    assert.equal(server.box.run(["user", "remove", EMAIL]).status, 0);
    assert.equal(await flow.whoami(last), 401);
  });
});

test("the shared password proves no email", async (t) => {
  const server = await serveWithUser(t, {
    WAREHOUSE_LOGIN_PASSWORD: SHARED,
    WAREHOUSE_ALLOWED_EMAILS: "@shop.example",
  });
  const flow = await Flow.registered(server);
  for (const email of [EMAIL, "desk@notshop.example"])
    assert.equal((await flow.login({ email, password: SHARED })).status, 401);

  const typed = { email: "desk@shop.example", password: SHARED };
  const [first, second] = [await flow.signIn(typed), await flow.signIn(typed)];
  const { role, label } = await flow.whoami(first);
  assert.deepEqual([role, label], ["analyst", typed.email]);
  assert.equal(
    (
      await server.fetch("/auth/whoami", {
        headers: { ...bearer(first.access_token), "x-cerebro-owner": EMAIL },
      })
    ).json().label,
    typed.email,
  );
  const { result_id } = await server.as(first.access_token).query("SELECT 1");
  assert.equal(
    (await server.as(second.access_token).failure("get_result", { result_id })).code,
    "NOT_FOUND",
  );
  await server
    .as((await flow.refresh(first.refresh_token)).access_token)
    .call("get_result", { result_id });

  const changed = await HttpServer.start(server.box, {
    ASSAY_LOGIN_PASSWORD: "another",
    ASSAY_PUBLIC_URL: server.url,
  });
  assert.equal(await new Flow(changed, "").whoami(second), 401);
});

test("five failures from one address stop its sign-ins on every replica, however they come", async (t) => {
  const env = { ASSAY_TRUSTED_PROXIES: "127.0.0.1" };
  const server = await serveWithUser(t, env);
  const flow = await Flow.registered(server);
  const from = (address: string) => ({ "x-forwarded-for": address });
  for (let failure = 0; failure < 3; failure++)
    await flow.login({ password: "a guess" }, from("2001:db8::1"));
  const guesses = await Promise.all(
    [2, 3, 4, 5, 6].map((host) => flow.login({ password: "a guess" }, from(`2001:db8::${host}`))),
  );
  assert.deepEqual(guesses.map(({ status }) => status).sort(), [401, 401, 429, 429, 429]);
  const { status, headers } = await new Flow(
    await HttpServer.start(server.box, env),
    flow.client_id,
  ).login({}, from("2001:db8::9"));
  assert.equal(status, 429);
  assert.ok(Number(headers["retry-after"]) > 200);
  for (const right of await Promise.all(
    Array.from({ length: 7 }, () => flow.login({}, from("192.0.2.1"))),
  ))
    assert.equal(right.status, 302);
});

test("a client's metadata document is fetched, from listed hosts only", async (t) => {
  const certificates = makeCertificates("127.0.0.1");
  const asked: string[] = [];
  // The first has the shape of ChatGPT's document.
  const METHODS = {
    "/either.json": {
      token_endpoint_auth_method: "private_key_jwt",
      token_endpoint_auth_methods_supported: ["none", "private_key_jwt"],
    },
    "/signed.json": { token_endpoint_auth_method: "private_key_jwt" },
  };
  const identity = {
    cert: fs.readFileSync(certificates.server.certificate),
    key: fs.readFileSync(certificates.server.key),
  };
  const site = https.createServer(identity, (request, response) => {
    asked.push(request.url);
    if (request.url === "/moved")
      return response.writeHead(302, { location: "/client.json" }).end();
    const methods = METHODS[request.url];
    response.end(
      JSON.stringify({
        client_id: `https://${request.headers.host}${methods ? request.url : "/client.json"}`,
        client_name: "Desk",
        redirect_uris: [REDIRECT],
        ...methods,
      }),
    );
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    site.close();
    certificates.close();
  });
  const { port } = site.address() as AddressInfo;
  const server = await serveWithUser(t, {
    ASSAY_OAUTH_CLIENT_HOSTS: `127.0.0.1:${port}`,
    ASSAY_AUTH_CA_CERT: certificates.authority,
  });
  assert.equal(
    (await server.fetch("/.well-known/oauth-authorization-server")).json()
      .client_id_metadata_document_supported,
    true,
  );

  const flow = new Flow(server, `https://127.0.0.1:${port}/client.json`);
  assert.equal((await flow.whoami(await flow.signIn())).caller, `user:${EMAIL}`);
  assert.equal((await flow.authorize({ redirect_uri: "https://other.example/" })).status, 400);
  const either = new Flow(server, `https://127.0.0.1:${port}/either.json`);
  assert.equal((await either.whoami(await either.signIn())).caller, `user:${EMAIL}`);
  for (const [client_id, cause] of [
    [`https://127.0.0.1:${port}/signed.json`, /must offer the method none/],
    [`https://127.0.0.1:${port}/copy.json`, /its own URL/],
    [`https://127.0.0.1:${port}/moved`, /status is 302/],
    [`https://localhost:${port}/client.json`, /ASSAY_OAUTH_CLIENT_HOSTS/],
  ] as const)
    assert.match((await flow.authorize({ client_id })).body, cause);
  assert.deepEqual(asked, ["/client.json", "/either.json", "/signed.json", "/copy.json", "/moved"]);
});
