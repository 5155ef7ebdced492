// A stand-in for an identity provider, which publishes its keys as RFC 7517 has them.
import { generateKeyPairSync, sign } from "node:crypto";
import type { TestContext } from "node:test";
import { serveHttp } from "./web.ts";

export const RSA = generateKeyPairSync("rsa", { modulusLength: 2048 });
export const EC = generateKeyPairSync("ec", { namedCurve: "P-256" });
export const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString("base64url");
export const now = () => Math.floor(Date.now() / 1000);

export function jwt(claims: object = {}, header: object = {}, key = RSA.privateKey) {
  const signed = [
    encode({ alg: "RS256", kid: "rsa", ...header }),
    encode({
      iss: "https://id.example/",
      aud: ["other", "assay"],
      sub: "u-17",
      exp: now() + 600,
      ...claims,
    }),
  ].join(".");
  return `${signed}.${sign("sha256", Buffer.from(signed), { key, dsaEncoding: "ieee-p1363" }).toString("base64url")}`;
}

/** `env` makes assay trust it. */
export async function startProvider(t: TestContext) {
  const provider = {
    keys: { rsa: RSA.publicKey, ec: EC.publicKey } as any,
    isUp: true,
    fetches: 0,
  };
  const host = await serveHttp(t, (_request, response) => {
    provider.fetches++;
    const keys = Object.entries<any>(provider.keys).map(([kid, key]) => ({
      kid,
      ...key.export({ format: "jwk" }),
    }));
    response
      .writeHead(provider.isUp ? 200 : 500)
      .end(JSON.stringify({ keys: [{ kty: "oct", kid: "oct", k: "AAAA" }, ...keys] }));
  });
  const env = {
    ASSAY_JWT_JWKS_URL: `http://${host}/keys`,
    ASSAY_JWT_ISSUER: "https://id.example/",
    ASSAY_JWT_AUDIENCE: "assay",
  };
  return { provider, env };
}
