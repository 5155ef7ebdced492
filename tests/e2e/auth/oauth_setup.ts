// A server with one user, and a client that goes through OAuth request by request.
import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import type { TestContext } from "node:test";
import { SHOP } from "../support/data.ts";
import { bearer, HttpServer } from "../support/http.ts";
import { Sandbox } from "../support/sandbox.ts";

export const EMAIL = "lead@shop.example";
export const PASSWORD = "their own pässword";
export const REDIRECT = "https://client.example/back?app=1";

export async function serveWithUser(t: TestContext, env = {}) {
  const box = new Sandbox(t, SHOP);
  assert.equal(
    box.run(["user", "add", "Lead@Shop.example", "--role=admin"], { input: `${PASSWORD}\n` })
      .status,
    0,
  );
  return Object.assign(await HttpServer.start(box, env), { box });
}

export const form = (fields: object, headers = {}) => ({
  headers: { "content-type": "application/x-www-form-urlencoded", ...headers },
  body: new URLSearchParams(fields as any).toString(),
});

/** A client that takes each step by hand. */
export class Flow {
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
