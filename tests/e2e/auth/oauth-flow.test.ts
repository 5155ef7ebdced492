// Each step of the built-in OAuth server's flow, and what it refuses.
import assert from "node:assert/strict";
import { test } from "node:test";
import { HttpServer } from "../support/http.ts";
import { inSqlite } from "../support/sqlite.ts";
import { EMAIL, Flow, form, PASSWORD, serveWithUser } from "./oauth_setup.ts";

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
