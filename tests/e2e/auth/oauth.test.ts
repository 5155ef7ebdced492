// The built-in OAuth server.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import type { AddressInfo } from "node:net";
import { test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as StreamableV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { makeCertificates } from "../../servers/certificates.ts";
import { launch } from "../support/browser.ts";
import { until } from "../support/engine.ts";
import { bearer, HttpServer } from "../support/http.ts";
import { payloadOf } from "../support/server.ts";
import { serveHttp } from "../support/web.ts";
import { EMAIL, Flow, PASSWORD, REDIRECT, serveWithUser } from "./oauth_setup.ts";

const SHARED = "the one on the wiki";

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
    await assert.rejects(
      new Made({ name: "assay-e2e", version: "1" }).connect(first),
      /Unauthorized/,
    );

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
