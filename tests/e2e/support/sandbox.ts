import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { TestContext } from "node:test";
import { fileURLToPath } from "node:url";
import { assertNoCrash } from "./program.ts";
import { NEWEST_HANDSHAKE, PATIENCE, Server } from "./server.ts";

export const REPOSITORY = fileURLToPath(new URL("../../..", import.meta.url));
export const PROGRAM = fs.realpathSync(
  process.env.ASSAY_PROGRAM ?? path.join(REPOSITORY, "build/assay"),
);

export type Files = Record<string, string | Uint8Array>;
/** An undefined value takes the variable out. */
export type Environment = Record<string, string | undefined>;

/** A test's own folders and environment. It ends what was started in it, then goes away. */
export class Sandbox {
  readonly root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "assay-test-")));
  readonly home = path.join(this.root, "state");
  readonly data = path.join(this.root, "data");
  readonly work = path.join(this.root, "work");
  private readonly endings: (() => unknown)[] = [];

  constructor(t: TestContext, files: Files = {}) {
    fs.mkdirSync(this.data);
    fs.mkdirSync(this.work);
    this.write(files);
    t.after(() => this.close());
  }

  write(files: Files, folder = this.data) {
    for (const [name, content] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
      fs.writeFileSync(path.join(folder, name), content);
    }
  }

  /** Inherits nothing but PATH, so that a developer's own settings cannot reach a test. */
  options(env: Environment = {}) {
    const all = {
      PATH: process.env.PATH,
      HOME: this.root,
      ASSAY_HOME: this.home,
      ASSAY_DATA: this.data,
      ...env,
    };
    return {
      cwd: this.work,
      env: Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined)),
    };
  }

  /** A server that has been sent nothing yet. */
  spawn(env: Environment = {}, [command, ...args] = [PROGRAM]) {
    const server = new Server(command, args, this.options(env));
    this.onClose(() => server.dispose());
    return server;
  }

  async serve(env: Environment = {}, command = [PROGRAM]) {
    const server = this.spawn(env, command);
    await server.open(NEWEST_HANDSHAKE);
    return server;
  }

  /** Runs a command to its end. */
  run(args: string[], { env = {}, input = "", program = PROGRAM } = {}) {
    const { status, signal, stdout, stderr, error } = spawnSync(program, args, {
      ...this.options(env),
      input,
      encoding: "utf8",
      timeout: PATIENCE,
    });
    if (error) throw error;
    assertNoCrash(signal, stderr);
    return { status, stdout, stderr };
  }

  onClose(ending: () => unknown) {
    this.endings.push(ending);
  }

  private async close() {
    const outcomes = await Promise.allSettled(this.endings.map(async (ending) => ending()));
    fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  }
}

/** For tests that need one server and nothing else of its sandbox. */
export function serve(t: TestContext, files: Files = {}, env: Environment = {}) {
  return new Sandbox(t, files).serve(env);
}
