import { initialize, type LineProcess, request, resultOf } from "./line_process.js";
import type { Query, Row } from "./workloads.js";

export interface Contestant {
  name: string;
  /** The time runs to the reply's last byte. Reading the rows out of it comes after. */
  run(query: Query): Promise<{ milliseconds: number; rows: Row[] }>;
  close(): Promise<void>;
}

interface ToolResult {
  isError?: boolean;
  content: { text: string }[];
  structuredContent?: { rows: Row[]; truncated: boolean };
}

interface QueryTool {
  call(query: Query): { name: string; arguments: object };
  rowsOf(result: ToolResult): Row[] | undefined;
}

const executeSql = ({ sql }: Query): ReturnType<QueryTool["call"]> => ({
  name: "execute_sql",
  arguments: { sql },
});

const TOOLS = {
  assay: {
    call: ({ sql, rows }) => ({ name: "execute_query", arguments: { sql, max_rows: rows } }),
    rowsOf: ({ structuredContent }) =>
      structuredContent?.truncated ? undefined : structuredContent?.rows,
  },
  DBHub: {
    call: executeSql,
    rowsOf: ({ content }) =>
      (JSON.parse(content[0].text) as { data: { statements: { rows: Row[] }[] } }).data
        .statements[0].rows,
  },
  "MCP Toolbox": {
    call: executeSql,
    rowsOf: ({ content }) => content.map(({ text }) => JSON.parse(text) as Row),
  },
} satisfies Record<string, QueryTool>;

export async function mcpContestant(
  name: keyof typeof TOOLS,
  server: LineProcess,
): Promise<Contestant> {
  const tool: QueryTool = TOOLS[name];
  try {
    await initialize(server);
  } catch (error) {
    await server.close();
    throw error;
  }
  return {
    name,
    async run(query) {
      const line = request("tools/call", tool.call(query));
      const begun = performance.now();
      const reply = await server.ask(line);
      const milliseconds = performance.now() - begun;
      const result = resultOf(reply) as ToolResult;
      const rows = result.isError ? undefined : tool.rowsOf(result);
      if (!rows)
        throw new Error(`${name} did not give the whole result: ${reply.toString().slice(0, 500)}`);
      return { milliseconds, rows };
    },
    close: () => server.close(),
  };
}
