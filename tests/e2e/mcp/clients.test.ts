// The official TypeScript clients, each in every era that it speaks.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as TransportV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { namesOf, SHOP } from "../support/data.ts";
import { ENDLESS, untilEndless } from "../support/engine.ts";
import { PROGRAM, REPOSITORY, Sandbox } from "../support/sandbox.ts";
import { NEWEST_HANDSHAKE, payloadOf, STATELESS } from "../support/server.ts";

const INFO = { name: "assay-e2e", version: "1" };

function content(name: string) {
  return fs.readFileSync(path.join(REPOSITORY, "content", name), "utf8").trim();
}

function version1() {
  const client = new ClientV1(INFO);
  const callTool = (params, options?) => client.callTool(params, undefined, options);
  return { client, Transport: TransportV1, callTool };
}

function version2(mode) {
  const client = new Client(INFO, { versionNegotiation: { mode } });
  const callTool = (params, options?) => client.callTool(params, options);
  return { client, Transport: StdioClientTransport, callTool };
}

const CLIENTS = [
  { name: "1.x client", make: version1 },
  {
    name: "2.x client with a handshake",
    make: () => version2("legacy"),
    revision: NEWEST_HANDSHAKE,
  },
  {
    name: "2.x client pinned to stateless",
    make: () => version2({ pin: STATELESS }),
    revision: STATELESS,
  },
  { name: "2.x client left to choose", make: () => version2("auto"), revision: STATELESS },
];

for (const { name, make, revision } of CLIENTS) {
  test(`the ${name} completes a conversation`, async (t) => {
    const box = new Sandbox(t, SHOP);
    const { client, Transport, callTool } = make() as any;
    const errors: Error[] = [];
    client.onerror = (error) => errors.push(error);
    box.onClose(() => client.close());
    await client.connect(new Transport({ command: PROGRAM, stderr: "ignore", ...box.options() }));
    const query = async (sql: string, options?: object) =>
      payloadOf(await callTool({ name: "execute_query", arguments: { sql } }, options));

    await t.test("identity and instructions", () => {
      if (revision) assert.equal(client.getNegotiatedProtocolVersion(), revision);
      const { name, version } = client.getServerVersion();
      assert.equal(`${name} ${version}\n`, box.run(["--version"]).stdout);
      assert.equal(
        client.getInstructions(),
        content("instructions.md").replace("{{dialect}}", "ClickHouse SQL"),
      );
      const { tasks, extensions, logging, ...capabilities } = client.getServerCapabilities();
      assert.ok(revision === STATELESS ? extensions : tasks && logging);
      assert.deepEqual(capabilities, {
        tools: revision === STATELESS ? {} : { listChanged: true },
        prompts: {},
        resources: {},
        completions: {},
      });
    });

    await t.test("tools", async () => {
      const tool = (await client.listTools()).tools.find((each) => each.name === "execute_query");
      assert.deepEqual(tool.inputSchema.required, ["sql"]);
      const { rows } = await query(
        "SELECT item, sum(price) FROM orders GROUP BY item ORDER BY item",
      );
      assert.deepEqual(rows, [
        ["cake", 4],
        ["tea", 5],
      ]);
      assert.equal((await query("DROP TABLE orders")).error.code, "NOT_READ_ONLY");
      await assert.rejects(callTool({ name: "no_such_tool", arguments: {} }), { code: -32602 });
    });

    await t.test("prompts", async () => {
      assert.deepEqual(namesOf((await client.listPrompts()).prompts), [
        ...[
          "getting_started",
          "analyze_data",
          "write_query",
          "report",
          "orchestrator",
          "data_engineer",
          "data_scientist",
          "frontend_agent",
          "conduct_research_peer_review",
        ],
        ...["cerebro_dispatcher", "analytics_reporter", "ui_designer", "reality_checker"].map(
          (role) => `adopt_persona_${role}`,
        ),
      ]);
      const { messages } = await client.getPrompt({
        name: "write_query",
        arguments: { question: "How much tea?", database: "eu" },
      });
      const text = content("prompts/write_query.md")
        .replace("{{question}}", "How much tea?")
        .replace("{{database}}", "eu");
      assert.deepEqual(messages, [{ role: "user", content: { type: "text", text } }]);
    });

    await t.test("resources", async () => {
      const uris = (await client.listResources()).resources.map((resource) => resource.uri);
      const guides = ["overview", "sql", "postgres", "analysis", "research"].map(
        (topic) => `assay://guides/${topic}`,
      );
      assert.deepEqual(uris, [
        ...guides,
        ...[
          "report",
          "hub",
          "report_studio",
          "data_catalog",
          "model_lineage",
          "metric_lab",
          "dashboard",
        ].map((app) => `ui://assay/${app}`),
      ]);
      assert.deepEqual((await client.readResource({ uri: uris[1] })).contents, [
        { uri: uris[1], mimeType: "text/markdown", text: content("guides/sql.md") },
      ]);
    });

    await t.test("resource templates", async () => {
      const { resourceTemplates } = await client.listResourceTemplates();
      assert.deepEqual(
        resourceTemplates.map((template) => template.uriTemplate),
        ["assay://tables/{database}/{table}", "assay://results/{result_id}"],
      );
      const read = async (uri: string) =>
        JSON.parse((await client.readResource({ uri })).contents[0].text);
      assert.deepEqual(namesOf((await read("assay://tables/eu/stores")).columns), ["city"]);
      const { result_id } = await query("SELECT count() FROM orders");
      assert.deepEqual((await read(`assay://results/${result_id}`)).rows, [[3]]);
    });

    await t.test("completion", async () => {
      const databases = await client.complete({
        ref: { type: "ref/prompt", name: "analyze_data" },
        argument: { name: "database", value: "E" },
      });
      assert.deepEqual(databases.completion, { values: ["eu"], total: 1, hasMore: false });
      const tables = await client.complete({
        ref: { type: "ref/resource", uri: "assay://tables/{database}/{table}" },
        argument: { name: "table", value: "" },
        context: { arguments: { database: "eu" } },
      });
      assert.deepEqual(tables.completion.values, ["stores"]);
    });

    await t.test("progress, then cancellation", async () => {
      const progress: number[] = [];
      const abort = new AbortController();
      const onprogress = (update) => {
        if (progress.push(update.progress) === 2) abort.abort(new Error("seen enough"));
      };
      await assert.rejects(query(ENDLESS, { onprogress, signal: abort.signal }), /seen enough/);
      assert.ok(0 < progress[0] && progress[0] < progress[1], `progress went ${progress}`);
      await untilEndless({ rows: async (sql) => (await query(sql)).rows }, 0, 1000);
    });

    if (revision === STATELESS) {
      await t.test("subscriptions", async () => {
        const subscription = await client.listen({ toolsListChanged: true });
        assert.deepEqual(subscription.honoredFilter, {});
        await subscription.close();
        assert.equal(await subscription.closed, "local");
      });
    }

    assert.deepEqual((await query("SELECT 1")).rows, [[1]]);
    assert.deepEqual(errors, []);
  });
}
