import assert from "node:assert/strict";
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { text } from "node:stream/consumers";
import type { TestContext } from "node:test";
import { SHOP } from "./data.ts";
import { until } from "./engine.ts";
import { type Environment, PROGRAM, Sandbox } from "./sandbox.ts";
import { Conversation, NEWEST_HANDSHAKE } from "./server.ts";

export const TOKEN = "token-of-the-tests-7f3a";
export const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

type Headers = Record<string, string | string[]>;

export interface Options {
  method?: string;
  headers?: Headers;
  body?: string | Uint8Array;
  signal?: AbortSignal;
}

/** The messages in a stream's text. */
export function eventsOf(stream: string) {
  return [...stream.matchAll(/^event: message\ndata: (.*)\n\n/gm)].map((found) =>
    JSON.parse(found[1]),
  );
}

/** An assay process that serves HTTP on a free loopback port. */
export class HttpServer {
  readonly process: ChildProcessWithoutNullStreams;
  readonly ended: Promise<unknown[]>;
  stdout = "";
  stderr = "";
  url = "";

  private constructor(box: Sandbox, env: Environment, args: string[]) {
    this.process = spawn(PROGRAM, args, box.options({ ASSAY_PORT: "0", ...env }));
    this.process.stdout.setEncoding("utf8").on("data", (more) => (this.stdout += more));
    this.process.stderr.setEncoding("utf8").on("data", (more) => (this.stderr += more));
    this.ended = once(this.process, "close");
    box.onClose(async () => {
      // A second signal ends the drain. Signals of one kind could merge.
      this.process.kill("SIGTERM");
      this.process.kill("SIGINT");
      const [code, signal] = await this.ended;
      if (this.url && signal !== "SIGKILL") assert.equal(code, 0, this.stderr.slice(-2000));
    });
  }

  static async start(box: Sandbox, env: Environment = {}, args = ["--http"]) {
    const server = new HttpServer(box, env, args);
    const listening = () => server.log().find((line) => line.message === "Listening.");
    await until("it listens", () => {
      assert.equal(server.process.exitCode, null, server.stderr);
      return server.stdout.endsWith("\n") && listening();
    });
    server.url = listening().url;
    return server;
  }

  /** Every whole line of the log, which must be JSON. */
  log() {
    return this.stderr
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  }

  /** The response, once its head has come. Unlike fetch, it sends any header and any path. */
  async open(
    path: string,
    { body, method = body === undefined ? "GET" : "POST", ...rest }: Options = {},
  ) {
    const { hostname, port } = new URL(this.url);
    const request = http.request({ hostname, port, path, method, agent: false, ...rest });
    request.on("error", () => undefined).end(body);
    return (await once(request, "response"))[0] as http.IncomingMessage;
  }

  async fetch(path: string, options: Options = {}) {
    const response = await this.open(path.replace(/^https?:\/\/[^/]+/, ""), options);
    const body = await text(response);
    return {
      status: response.statusCode,
      headers: response.headers,
      body,
      json: () => JSON.parse(body),
    };
  }

  async status(path: string, options: Options = {}) {
    return (await this.fetch(path, options)).status;
  }

  /** A response that goes on. Its `text` grows. */
  async stream(path: string, options: Options = {}) {
    const response = await this.open(path, options);
    const stream = {
      response,
      text: "",
      ended: new Promise((resolve) => response.on("close", resolve)),
    };
    response
      .setEncoding("utf8")
      .on("data", (more) => (stream.text += more))
      .on("error", () => undefined);
    return stream;
  }

  /** A bare connection, and all that the server says on it until it closes. */
  async connect() {
    const socket = net.connect(Number(new URL(this.url).port), "127.0.0.1");
    await once(socket, "connect");
    return { socket, answer: text(socket) };
  }

  as(token = TOKEN, headers: Headers = {}) {
    return new HttpCaller([this], { ...bearer(token), ...headers });
  }
}

/** A POST of one JSON-RPC message. */
export function posting(message: object, headers: Headers = bearer(TOKEN)): Options {
  return {
    headers: {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      ...headers,
    },
    body: JSON.stringify(Array.isArray(message) ? message : { jsonrpc: "2.0", ...message }),
  };
}

export const PING = { id: 1, method: "ping" };

export function querying(sql: string, _meta?: object) {
  return {
    id: 1,
    method: "tools/call",
    params: { name: "execute_query", arguments: { sql }, _meta },
  };
}

/** One caller, whose requests go to each of `replicas` in turn. */
export class HttpCaller extends Conversation {
  private lastId = 0;

  constructor(
    public replicas: HttpServer[],
    private readonly headers: Headers,
  ) {
    super();
  }

  async request(method: string, params?: object) {
    const id = ++this.lastId;
    const headers = { "mcp-protocol-version": NEWEST_HANDSHAKE, ...this.headers };
    const reply = await this.replicas[id % this.replicas.length].fetch(
      "/mcp",
      posting({ id, method, params }, headers),
    );
    assert.equal(reply.status, 200, reply.body);
    return reply.headers["content-type"] === "application/json"
      ? reply.json()
      : eventsOf(reply.body).at(-1);
  }
}

/** A server for SHOP that takes TOKEN, with the admin role. */
export async function serveShop(t: TestContext, env: Environment = {}, args?: string[]) {
  const box = new Sandbox(t, SHOP);
  return Object.assign(await HttpServer.start(box, { ASSAY_TOKEN: TOKEN, ...env }, args), { box });
}

export function addToken(box: Sandbox, name: string, flags: string[] = [], env: Environment = {}) {
  const { status, stdout, stderr } = box.run(["token", "add", name, ...flags], { env });
  assert.equal(status, 0, stderr);
  return stdout.trim();
}

/** Takes SHOP's orders, or what `sql` gives, through a query, a chart and a report. */
export async function makeReport(
  caller: Conversation,
  sql = "SELECT item, sum(price) AS total FROM orders GROUP BY item",
) {
  const { result_id } = await caller.query(sql);
  const { chart_id } = await caller.call("generate_chart", {
    result_id,
    chart_type: "bar",
    x_field: "item",
    y_field: "total",
  });
  const report = await caller.call("generate_report", {
    title: "Takings",
    content_markdown: `{{chart:${chart_id}}}`,
  });
  return { ...report, result_id, chart_id };
}

/** Sends a query as a dashboard's page does. */
export const askForPage = (reader: Conversation, slug: string, frame: { can_leak: boolean }) =>
  reader.attempt("call_app_tool", {
    app: "dashboard",
    name: "dashboard_query",
    arguments: { slug, arguments: { sql: "SELECT 1 AS n" }, ...frame },
  });

export const whoami = (server: HttpServer, token: string) =>
  server.fetch("/auth/whoami", { headers: bearer(token) });
