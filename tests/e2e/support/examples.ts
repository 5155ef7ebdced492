// Runs the commands of a Markdown page as its reader would. tutorials/README.md says how they are marked.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";
import type { TestContext } from "node:test";
import { freePort } from "../../servers/daemon.ts";
import { type CodeBlock, codeBlocks } from "./markdown.ts";
import { PROGRAM, REPOSITORY, Sandbox } from "./sandbox.ts";
import { ShownOutput } from "./shown_output.ts";

export interface Example {
  commands: CodeBlock;
  output?: CodeBlock;
}

export function examplesOf(markdown: string) {
  const examples: Example[] = [];
  for (const block of codeBlocks(markdown)) {
    if (block.words[1] === "test") examples.push({ commands: block });
    if (block.words[1] !== "output") continue;
    const example = examples.at(-1);
    assert.ok(
      example && !example.output,
      `The output at line ${block.line} has no "sh test" block of its own.`,
    );
    example.output = block;
  }
  return examples;
}

/** One bash, in which variables, the working folder and background jobs carry over from block to block. */
class Shell {
  private readonly process;
  private readonly statuses;
  private blocks = 0;

  constructor(
    private readonly box: Sandbox,
    port: number | undefined,
  ) {
    const env = {
      PATH: `${path.join(box.work, "build")}:${process.env.PATH}`,
      ASSAY_HOME: undefined,
      ASSAY_DATA: undefined,
      ASSAY_PORT: port?.toString(),
    };
    this.process = spawn("bash", [], {
      ...box.options(env),
      detached: true,
      stdio: ["pipe", "pipe", "inherit"],
    });
    this.statuses = readline.createInterface(this.process.stdout)[Symbol.asyncIterator]();
    const ended = once(this.process, "close");
    // Signals the shell's own process group, which holds the servers that the page left running.
    this.process.stdin
      .on("error", () => undefined)
      .write("trap 'trap : TERM; kill 0; wait' EXIT\n");
    box.onClose(() => (this.process.stdin.end(), ended));
  }

  /** Unless `mayFail`, the first command that fails ends the shell. `mergesErrors` sends stderr to stdout. */
  async run(
    commands: string,
    { mayFail, mergesErrors }: { mayFail: boolean; mergesErrors: boolean },
  ) {
    const script = path.join(this.box.data, `block-${++this.blocks}`);
    fs.writeFileSync(script, commands);
    const streams = `</dev/null >'${script}.out' 2>'${script}.err' ${mergesErrors ? "2>&1" : ""}`;
    this.process.stdin.write(`set ${mayFail ? "+e" : "-e"}; . '${script}' ${streams}; echo $?\n`);
    const { value: status } = await this.statuses.next();
    const [stdout, stderr] = [".out", ".err"].map((ending) =>
      fs.readFileSync(script + ending, "utf8"),
    );
    return { succeeded: status === "0", stdout, stderr };
  }
}

/** Gives the working folder what the pages use of a built repository. */
function imitateRepository(folder: string) {
  fs.cpSync(path.join(REPOSITORY, "examples"), path.join(folder, "examples"), { recursive: true });
  fs.mkdirSync(path.join(folder, "build"));
  fs.symlinkSync(PROGRAM, path.join(folder, "build/assay"));
  for (const name of ["demo", "mcp-clickhouse"])
    fs.symlinkSync(path.join(path.dirname(PROGRAM), name), path.join(folder, "build", name));
}

/** Fails at the first block that fails, or whose output is not what the page shows. Gives the page's HOME. */
export async function runExamples(t: TestContext, page: string, examples: Example[]) {
  const box = new Sandbox(t);
  imitateRepository(box.work);
  const ports = { 8000: await freePort(), 5544: await freePort() };
  const localised = (text: string) =>
    text
      .replace(/(?<=:|port[ =])(8000|5544)\b/gi, (port) => ports[port])
      .replaceAll("/home/you", box.root);
  const servesHttp = examples.some(({ commands }) => /--(http|sse)\b/.test(commands.text));
  const shell = new Shell(box, servesHttp ? ports[8000] : undefined);
  const shown = new ShownOutput();
  for (const { commands, output } of examples) {
    const mustFail = commands.words.includes("fails");
    const { succeeded, stdout, stderr } = await shell.run(
      shown.withRealValues(localised(commands.text)),
      { mayFail: mustFail, mergesErrors: output?.words[0] === "text" },
    );
    try {
      assert.ok(
        succeeded !== mustFail,
        `It ${succeeded ? "succeeded" : "failed"}:\n${stdout}${stderr}`,
      );
      if (output?.words[0] === "json") shown.checkJson(localised(output.text), stdout);
      else if (output) shown.checkText(localised(output.text), stdout);
    } catch (error) {
      assert.fail(`${page}:${commands.line}: ${(error as Error).message}`);
    }
  }
  return box.root;
}
