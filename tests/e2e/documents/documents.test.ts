// Documents: search, relations, and who may see what.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { range, SHOP } from "../support/data.ts";
import { addToken, HttpServer, serveShop, TOKEN } from "../support/http.ts";
import { Sandbox } from "../support/sandbox.ts";
import { postgresShop } from "../support/warehouses.ts";

const database = await postgresShop();
const PUBLIC = { source: "wiki", roles: ["public"] };

test("entities are the catalog's own objects, by their longest names", async (t) => {
  const server = await new Sandbox(t, SHOP).serve();
  await server.call("edit_metric", { name: "revenue", sql: "SELECT sum(price) FROM orders" });
  await server.call("edit_metric", {
    name: "net_revenue",
    sql: "SELECT sum(price) - 1 FROM orders",
  });
  const add = async (title: string, body: string) =>
    (await server.call("brain_ingest", { ...PUBLIC, title, body })).doc_id;
  const doc_id = await add("Close", "Net revenue comes from `orders`, and not from gross_revenue.");
  await add("Plan", "We expect NET_REVENUE to rise.");
  await add("Nets", "The revenue of a net.");
  const related = await server.call("brain_related", { doc_id });
  assert.deepEqual(related.entities, [
    { kind: "metric", label: "net_revenue" },
    { kind: "table", label: "default.orders" },
  ]);
  assert.deepEqual(
    related.related.map((each) => [each.title, each.shared]),
    [["Plan", 1]],
  );
  assert.deepEqual(
    (await server.call("brain_entity", { name: "revenue" })).docs.map((each) => each.title),
    ["Nets"],
  );
  assert.equal((await server.call("brain_entity", { name: "nothing" })).found, false);
});

test("a long document comes whole, page by page, and bad input stores nothing", async (t) => {
  const server = await new Sandbox(t).serve();
  const body = range(9000)
    .map((n) => `Zeile ${n} ist grün.`)
    .join(" ");
  const { doc_id } = await server.call("brain_ingest", { ...PUBLIC, title: "Long", body });
  assert.equal(
    (await server.pages("brain_get_doc", { doc_id })).map((page) => page.body).join(""),
    body,
  );
  assert.match(
    (await server.call("ask_brain", { query: "zeile 8123", k: 50 })).hits[0].chunk,
    /Zeile 8123 ist/,
  );
  for (const [bad, code] of [
    [{ body: " " }, "INVALID_ARGUMENT"],
    [{ body: "a\0b" }, "INVALID_ARGUMENT"],
    [{ occurred_at: "1/2/2025" }, "INVALID_ARGUMENT"],
    [{ roles: [""] }, "INVALID_ARGUMENT"],
    [{ title: "x".repeat(301) }, "TOO_LARGE"],
  ] as const) {
    const error = await server.failure("brain_ingest", {
      ...PUBLIC,
      title: "Bad",
      body: "text",
      ...bad,
    });
    assert.equal(error.code, code, error.message);
  }
  assert.equal((await server.call("brain_browse")).count, 1);
});

test("only an admin grants, and an analyst can neither replace nor learn of another's document", async (t) => {
  const server = await serveShop(t);
  const [admin, analyst] = [server.as(), server.as(addToken(server.box, "ana"))];
  const secret = {
    source: "hr",
    uri: "pay",
    title: "Pay",
    body: "Salaries are confidential-71c2.",
  };
  const { doc_id } = await admin.call("brain_ingest", { ...secret, roles: ["hr"] });
  for (const [tool, args] of [
    ["brain_grant", { role: "hr", principal: "ana" }],
    ["brain_set_doc_roles", { doc_id, roles: ["public"] }],
    ["brain_exclude", { doc_id, principal: "x" }],
    ["brain_remove", { doc_id }],
    ["brain_ingest", { ...secret, roles: ["hr"] }],
  ] as const)
    assert.equal((await analyst.failure(tool, args)).code, "NOT_ALLOWED", tool);
  const own = await analyst.call("brain_ingest", { ...secret, body: "Mine.", roles: ["public"] });
  assert.notEqual(own.doc_id, doc_id);
  await admin.call("brain_set_doc_roles", { doc_id: own.doc_id, roles: ["board"] });
  assert.doesNotMatch(JSON.stringify(await analyst.failure("brain_ingest", secret)), /board/);
  assert.equal(
    (await analyst.failure("ask_brain", { query: "salaries", principal: "static-key" })).code,
    "INVALID_ARGUMENT",
  );
  await admin.call("brain_grant", { role: "HR", principal: "Ana" });
  assert.equal((await analyst.call("brain_get_doc", { doc_id })).body, secret.body);
  assert.match(
    (await admin.call("brain_grant", { role: "hr", principal: "token: ana", on: false }))
      .warnings[0],
    /still granted to ana/,
  );
  assert.doesNotMatch(JSON.stringify(await admin.call("search_activity")), /confidential-71c2/);
});

test("property: a caller's every reply is what it would be if only their documents existed", async (t) => {
  let seed = 20250610;
  const random = (below: number) => (seed = (seed * 48271) % 2147483647) % below;
  const pick = <T>(items: T[]) => items[random(items.length)];
  const some = <T>(items: T[]) => items.filter(() => random(3) === 0);
  const [CALLERS, ROLES] = [
    ["one", "two"],
    ["red", "green", "public"],
  ];
  const WORDS = [
    "orders",
    "stores",
    "merger",
    "mergers",
    "margin",
    "marginal",
    "payroll",
    "roadmap",
    "audit",
    "quarterly",
  ];

  // Two replicas hold all the documents. For each caller, a server of their own holds only theirs.
  await database.sql("CREATE DATABASE documents");
  const box = new Sandbox(t, SHOP);
  const env = { ASSAY_STATE_URL: database.url("admin", "documents"), ASSAY_TOKEN: TOKEN };
  const replicas = await Promise.all(
    ["a", "b"].map((home) =>
      HttpServer.start(box, { ...env, ASSAY_HOME: path.join(box.root, home) }),
    ),
  );
  const admin = replicas[0].as();
  const callers = await Promise.all(
    CALLERS.map(async (name, at) => ({
      name,
      real: replicas[at].as(addToken(box, name, ["--role=viewer"], env)),
      twin: await box.serve({ ASSAY_HOME: path.join(box.root, name) }),
      roles: new Set(["public"]),
      copies: new Map<number, number>(),
    })),
  );
  const documents = new Map<number, { content: any; roles: string[]; excluded: Set<string> }>();

  const ingest = async () => {
    const n = random(10);
    const body = `${range(1 + random(8))
      .map(() => pick(WORDS))
      .join(" ")} only${n}x [[Note ${random(10)}]]`;
    const content = {
      source: `source${n % 3}`,
      uri: `note${n}`,
      title: `Note ${n}`,
      folder: `/folder${n % 4}`,
      body,
    };
    const roles = some(ROLES);
    const { doc_id } = await admin.call("brain_ingest", { ...content, roles });
    documents.set(doc_id, {
      content,
      roles,
      excluded: documents.get(doc_id)?.excluded ?? new Set(),
    });
  };
  const change = async () => {
    const [doc_id, document] = pick([...documents]);
    const [caller, on, role] = [pick(callers), random(3) > 0, pick(["red", "green"])];
    const principal = pick([caller.name, `token:${caller.name}`]);
    const kind = random(4);
    if (kind === 0) return ingest();
    if (kind === 1)
      return admin.call("brain_set_doc_roles", { doc_id, roles: (document.roles = some(ROLES)) });
    if (kind === 2) {
      document.excluded[on ? "add" : "delete"](principal);
      return admin.call("brain_exclude", { doc_id, principal, on });
    }
    caller.roles[on ? "add" : "delete"](role);
    return admin.call("brain_grant", { role, principal: caller.name, on });
  };
  const plain = (reply: object) =>
    JSON.stringify(reply, (key, value) =>
      ["doc_id", "as", "roles", "ingested_at", "added_by"].includes(key) ? undefined : value,
    );

  for (let n = 0; n < 10; n++) await ingest();
  const seen = { visible: 0, hidden: 0 };
  for (let round = 0; round < 25; round++) {
    await change();
    await change();
    for (const { name, real, twin, roles, copies } of callers) {
      for (const [id, document] of documents) {
        const maySee =
          document.roles.some((role) => roles.has(role)) &&
          !document.excluded.has(name) &&
          !document.excluded.has(`token:${name}`);
        seen[maySee ? "visible" : "hidden"]++;
        if (maySee)
          copies.set(
            id,
            (await twin.call("brain_ingest", { ...document.content, roles: ["public"] })).doc_id,
          );
        else if (copies.has(id))
          await twin.call("brain_remove", { doc_id: copies.get(id) }).then(() => copies.delete(id));
      }
      const probes: [string, any][] = [
        ["brain_facets", {}],
        ["brain_browse", {}],
        ["ask_brain", { query: `${pick(WORDS)} ${pick(WORDS).slice(0, -1)}`, k: 1 + random(4) }],
        ["ask_brain", { query: `only${random(10)}x` }],
        ["ask_brain", { query: pick(WORDS), filters: { source: `source${random(3)}` } }],
        ["brain_entity", { name: pick(["orders", "eu.stores"]) }],
        ["brain_entity", { name: `Note ${random(10)}` }],
        ...["brain_get_doc", "brain_related"].map((tool): [string, any] => [
          tool,
          { doc_id: pick([...documents.keys()]) },
        ]),
        ["brain_context", { doc_id: pick([...documents.keys()]), chunk_idx: random(2) }],
      ];
      for (const [tool, args] of probes) {
        const own = args.doc_id ? { ...args, doc_id: copies.get(args.doc_id) ?? 1 } : args;
        assert.equal(
          plain(await real.attempt(tool, args)),
          plain(await twin.attempt(tool, own)),
          `round ${round}, ${tool}`,
        );
      }
    }
  }
  assert.ok(seen.visible > 50 && seen.hidden > 50, JSON.stringify(seen));
});
