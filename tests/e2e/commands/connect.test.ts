// What assay connect prints really starts a server, from any folder and with no environment.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { PROGRAM, Sandbox } from "../support/sandbox.ts";

const AWKWARD = `Zoë's "Q1" files: $HOME; a\\b (*)`;

function fromShellLine(stdout: string) {
  const prefix = "claude mcp add assay -- ";
  assert.ok(stdout.startsWith(prefix), stdout);
  return ["sh", "-c", `exec ${stdout.slice(prefix.length)}`];
}

function fromJson(key: string, extras = {}) {
  return (stdout: string) => {
    const { command, args, ...others } = JSON.parse(stdout)[key].assay;
    assert.deepEqual([command, others], [PROGRAM, extras]);
    return [command, ...args];
  };
}

const HOSTS = {
  "claude-code": fromShellLine,
  "claude-desktop": fromJson("mcpServers"),
  vscode: fromJson("servers", { type: "stdio" }),
  cursor: fromJson("mcpServers"),
};

for (const [host, commandFrom] of Object.entries(HOSTS)) {
  test(host, async (t) => {
    const terminal = new Sandbox(t);
    terminal.write(
      { [`${AWKWARD}/orders.csv`]: "id\n1\n2\n", ".env": "ASSAY_MAX_ROWS=77\n" },
      terminal.work,
    );
    const env = { ASSAY_DATA: undefined, ASSAY_HOME: path.join(terminal.root, AWKWARD) };
    const { status, stdout } = terminal.run(["connect", host, AWKWARD], { env });
    assert.equal(status, 0);

    const server = await new Sandbox(t).serve(
      { ASSAY_DATA: undefined, ASSAY_HOME: undefined },
      commandFrom(stdout),
    );
    const { rows, result_id } = await server.query("SELECT sum(id) FROM orders");
    assert.deepEqual(rows, [[3]]);
    assert.equal((await server.call("system_status")).limits.max_rows, 77);
    await server.endInput();
    assert.deepEqual(
      JSON.parse(
        terminal.run(["call", "get_result", JSON.stringify({ result_id })], { env }).stdout,
      ).rows,
      rows,
    );
  });
}

test("an unknown host gets the choices", (t) => {
  const { status, stdout, stderr } = new Sandbox(t).run(["connect", "notepad"]);
  assert.deepEqual([status, stdout], [2, ""]);
  assert.match(stderr, /claude-code, claude-desktop, vscode or cursor/);
});
