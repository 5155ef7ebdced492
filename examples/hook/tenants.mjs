// A hook that routes each caller to their tenant's account. docs/how-to/hook.md explains it.
//
// usage: ASSAY_HOOK_TOKEN=<secret> node tenants.mjs tenants.json [port]
import { createHash, timingSafeEqual } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const [file, port = "8090"] = process.argv.slice(2);
const token = process.env.ASSAY_HOOK_TOKEN;
if (!file || !token) throw new Error("Set ASSAY_HOOK_TOKEN, and name the file of tenants.");

const { operators, tenants } = JSON.parse(readFileSync(file, "utf8"));

function decide({ caller, claims }) {
  if (operators.includes(caller.id)) return { allow: true };
  const tenant = tenants.find(
    ({ name, callers = [] }) => name === claims.tenant || callers.includes(caller.id),
  );
  if (!tenant) return { allow: false, message: `${caller.id} belongs to no tenant.` };

  const { source, database, user, password_variable, hide_tools } = tenant;
  // Without the variable, the reply has no password, and assay refuses the call.
  const credentials = user && { user, password: process.env[password_variable] };
  return { allow: true, source, database, credentials, hide_tools };
}

// A reply holds a password, so only assay may ask.
function isFromAssay({ headers }) {
  const digest = (text) => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(headers.authorization ?? ""), digest(`Bearer ${token}`));
}

const server = createServer(async (request, response) => {
  if (!isFromAssay(request)) return response.writeHead(401).end();
  try {
    const reply = JSON.stringify(decide(await json(request)));
    response.writeHead(200, { "content-type": "application/json" }).end(reply);
  } catch {
    response.writeHead(400).end();
  }
});
server.listen(Number(port), "127.0.0.1", () =>
  console.log(`http://127.0.0.1:${server.address().port}/`),
);
