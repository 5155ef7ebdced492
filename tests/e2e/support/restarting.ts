import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { type Environment, PROGRAM, type Sandbox } from "./sandbox.ts";
import { Conversation } from "./server.ts";

/** The official client, whose server is started for each call and killed after it. */
export class Restarting extends Conversation {
  constructor(
    private readonly box: Sandbox,
    private readonly env: Environment = {},
  ) {
    super();
  }

  async request(_method: string, params: any) {
    const transport = new StdioClientTransport({
      command: PROGRAM,
      ...(this.box.options(this.env) as object),
      stderr: "ignore",
    });
    const client = new Client({ name: "test", version: "1" });
    await client.connect(transport);
    const closed = new Promise((resolve) => (client.onclose = () => resolve(undefined)));
    try {
      return { result: await client.callTool(params) };
    } finally {
      process.kill(transport.pid ?? NaN, "SIGKILL");
      await closed;
    }
  }
}
