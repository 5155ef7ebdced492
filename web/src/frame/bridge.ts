// A page's only way to data: messages to whoever shows it.

export interface Question {
  id: number;
  tool: string;
  arguments: Record<string, unknown>;
}

export interface Answer {
  id: number;
  result?: object;
  error?: { code?: string; message: string };
}

export function offerBridge() {
  const waiting = new Map<number, (answer: Answer) => void>();
  // During a capture there is no parent, and Chromium offers this.
  const { assayCapture } = window as { assayCapture?: (text: string) => void };
  const host = window.parent;
  let lastId = 0;
  addEventListener("message", ({ source, data }: MessageEvent<Answer | null>) => {
    if (source === host && data) waiting.get(data.id)?.(data);
  });

  const ask = (tool: string, args: object) =>
    new Promise<object | undefined>((resolve, reject) => {
      const id = ++lastId;
      waiting.set(id, ({ result, error }) => {
        waiting.delete(id);
        if (error) reject(Object.assign(new Error(error.message), error));
        else resolve(result);
      });
      const text = JSON.stringify({ id, tool, arguments: args });
      if (assayCapture) assayCapture(text);
      else host.postMessage(text, "*");
    });

  const runAll = async ({ queries = {}, as_of, limit }: Record<string, unknown>) => {
    const run = (sql: unknown) =>
      ask("run_sql", { sql, as_of, limit }).catch(
        ({ code, message }: NonNullable<Answer["error"]>) => ({ error: { code, message } }),
      );
    const entries = Object.entries(queries as object).map(async ([name, sql]) => [
      name,
      await run(sql),
    ]);
    return { results: Object.fromEntries(await Promise.all(entries)) };
  };

  Object.assign(window, {
    rvbbitQuery: (sql: string, options: object = {}) => ask("run_sql", { ...options, sql }),
    cowork: {
      // A host names a tool as mcp__<server>__<tool>.
      async callMcpTool(name: string, args: Record<string, unknown> = {}) {
        const tool = name.split("__").at(-1) ?? "";
        const structuredContent = await (tool === "run_sql_multi" ? runAll(args) : ask(tool, args));
        return {
          structuredContent,
          content: [{ type: "text", text: JSON.stringify(structuredContent) }],
        };
      },
    },
  });
}
