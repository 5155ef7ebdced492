import assert from "node:assert/strict";
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { EventEmitter } from "node:events";
import { assertNoCrash, SLOWDOWN } from "./program.ts";

export const STATELESS = "2026-07-28";
export const NEWEST_HANDSHAKE = "2025-11-25";
export const HANDSHAKES = ["2024-11-05", "2025-03-26", "2025-06-18", NEWEST_HANDSHAKE];
/** Milliseconds after which a wait counts as a hang. */
export const PATIENCE = 60_000 * SLOWDOWN;

export function statelessMeta(revision = STATELESS) {
  return {
    "io.modelcontextprotocol/protocolVersion": revision,
    "io.modelcontextprotocol/clientCapabilities": {},
  };
}

/** The JSON object of a tools/call result, once the envelope's promises are checked. */
export function payloadOf(result: any) {
  const { type, text } = result.content[0];
  assert.equal(type, "text");
  const payload = JSON.parse(text);
  assert.deepEqual(result.structuredContent, result.isError ? undefined : payload);
  if (result.isError) {
    assert.deepEqual(Object.keys(payload.error), ["code", "message", "hint"]);
    assert.notEqual(payload.error.hint, "");
    assert.notEqual(payload.error.code, "INTERNAL", payload.error.message);
  }
  return payload;
}

/** Calling tools, over any transport. */
export abstract class Conversation {
  /** The whole JSON-RPC response. */
  abstract request(method: string, params?: object): Promise<any>;

  async result(method: string, params?: object) {
    const response = await this.request(method, params);
    assert.equal(response.error, undefined);
    return response.result;
  }

  /** A tool's payload, be it a success or a failure. */
  async attempt(name: string, args: unknown = {}) {
    return payloadOf(await this.result("tools/call", { name, arguments: args }));
  }

  async call(name: string, args: unknown = {}) {
    const payload = await this.attempt(name, args);
    assert.equal(payload.error, undefined, `${name} failed: ${JSON.stringify(payload.error)}`);
    return payload;
  }

  /** For a success that has an `error` field of its own. */
  async background(name: string, args: unknown) {
    const result = await this.result("tools/call", { name, arguments: args });
    assert.equal(result.isError, false, result.content[0].text);
    return payloadOf(result);
  }

  async failure(name: string, args: unknown = {}) {
    const payload = await this.attempt(name, args);
    assert.ok(
      payload.error,
      `${name} should fail, but gave ${JSON.stringify(payload).slice(0, 500)}`,
    );
    return payload.error;
  }

  query(sql: string, args: object = {}) {
    return this.call("execute_query", { sql, ...args });
  }

  async rows(sql: string, args: object = {}) {
    return (await this.query(sql, args)).rows;
  }

  /** Every page of a tool's reply. */
  async pages(name: string, args: object = {}) {
    const pages = [await this.call(name, args)];
    while (pages.at(-1).next_page_token !== null) {
      assert.ok(pages.length < 1000, "The pages never end.");
      pages.push(await this.call(name, { ...args, page_token: pages.at(-1).next_page_token }));
    }
    return pages;
  }
}

/** An assay process, spoken to in raw JSON-RPC. It records the whole conversation. */
export class Server extends Conversation {
  readonly process: ChildProcessWithoutNullStreams;
  readonly sent: any[] = [];
  readonly received: any[] = [];
  stderr = "";
  private readonly strayOutput: string[] = [];
  private readonly events = new EventEmitter().setMaxListeners(0);
  private ending?: { code: number | null; signal: string | null };
  private unfinishedLine = "";
  private meta?: object;
  private lastId = 0;

  constructor(command: string, args: string[], options: object) {
    super();
    this.process = spawn(command, args, options);
    // Some tests write to a server that they have just killed.
    this.process.stdin.on("error", () => undefined);
    this.process.on("error", (error) => (this.stderr += error.message));
    this.process.stderr.setEncoding("utf8").on("data", (text) => (this.stderr += text));
    this.process.stdout.setEncoding("utf8").on("data", (text) => {
      const lines = (this.unfinishedLine + text).split("\n");
      this.unfinishedLine = lines.pop() ?? "";
      for (const line of lines) this.take(line);
      this.events.emit("change");
    });
    this.process.on("close", (code, signal) => {
      this.ending = { code, signal };
      this.events.emit("change");
    });
  }

  /** Begins a conversation in the revision's own way, and returns the server's first result. */
  async open(revision: string) {
    if (revision === STATELESS) {
      this.meta = statelessMeta();
      return this.result("server/discover");
    }
    const clientInfo = { name: "assay-e2e", version: "1" };
    const result = await this.result("initialize", {
      protocolVersion: revision,
      capabilities: {},
      clientInfo,
    });
    this.notify("notifications/initialized");
    return result;
  }

  send(message: object) {
    this.sent.push(message);
    this.process.stdin.write(JSON.stringify(message) + "\n");
  }

  notify(method: string, params?: object) {
    this.send({ jsonrpc: "2.0", method, ...(params && { params }) });
  }

  /** A request with a fresh id, not yet sent. */
  compose(method: string, params: any = {}) {
    if (this.meta) params = { ...params, _meta: { ...this.meta, ...params._meta } };
    return { jsonrpc: "2.0", id: ++this.lastId, method, params };
  }

  /** Sends a request without waiting, and returns its id. */
  start(method: string, params?: object) {
    const request = this.compose(method, params);
    this.send(request);
    return request.id;
  }

  startQuery(sql: string, _meta?: object) {
    return this.start("tools/call", {
      name: "execute_query",
      arguments: { sql },
      ...(_meta && { _meta }),
    });
  }

  /** The first message that matches, whether it has come already or is yet to. */
  message(matches: (message: any) => boolean) {
    return this.waitFor(() => this.received.find(matches));
  }

  response(id: number | string) {
    return this.message((message) => message.id === id);
  }

  hasAnswered(id: number | string) {
    return this.received.some((message) => message.id === id);
  }

  /** Sends bytes as one line, and returns the next message. */
  exchange(line: string | Uint8Array) {
    const next = this.received.length;
    this.process.stdin.write(line);
    this.process.stdin.write("\n");
    return this.waitFor(() => this.received[next]);
  }

  request(method: string, params?: object) {
    return this.response(this.start(method, params));
  }

  exit() {
    return this.waitFor(() => this.ending);
  }

  endInput() {
    this.process.stdin.end();
    return this.exit();
  }

  kill(signal: NodeJS.Signals) {
    this.process.kill(signal);
    return this.exit();
  }

  /** Ends the server, and fails if it crashed or wrote anything but JSON-RPC to stdout. */
  async dispose() {
    try {
      await this.kill("SIGTERM");
    } finally {
      this.process.kill("SIGKILL");
    }
    assertNoCrash(this.ending?.signal, this.stderr);
    assert.deepEqual(this.strayOutput, []);
    if (this.ending?.signal !== "SIGKILL") assert.equal(this.unfinishedLine, "");
  }

  private take(line: string) {
    try {
      const message = JSON.parse(line);
      assert.ok([message].flat().every((part) => part.jsonrpc === "2.0"));
      this.received.push(message);
    } catch {
      this.strayOutput.push(line);
    }
  }

  private waitFor(find: () => any): Promise<any> {
    return new Promise((resolve, reject) => {
      const settle = (found: unknown, reason: string) => {
        clearTimeout(timer);
        this.events.off("change", look);
        if (found === undefined) reject(new Error(`${reason} Its log: ${this.stderr}`));
        else resolve(found);
      };
      const look = () => {
        const found = find();
        if (found !== undefined || this.ending) settle(found, "The server ended first.");
      };
      const timer = setTimeout(settle, PATIENCE, undefined, "The server did not answer.");
      this.events.on("change", look);
      look();
    });
  }
}
