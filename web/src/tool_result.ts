import type { App } from "@modelcontextprotocol/ext-apps";

export type ToolResult = Awaited<ReturnType<App["callServerTool"]>>;

/** Throws the tool's own words if it failed. Some hosts pass on only the text block. */
export function payloadOf<Payload extends object>(result: ToolResult): Partial<Payload> {
  const text = result.content?.find((block) => block.type === "text")?.text ?? "";
  let payload = result.structuredContent as Failure | undefined;
  try {
    payload ??= JSON.parse(text) as Failure;
  } catch {
    // A profile may answer in prose.
  }
  if (!result.isError && !payload?.error) return (payload ?? {}) as Payload;
  throw errorOf({ message: text, ...payload?.error });
}

export interface Failure {
  error?: { code?: string; message?: string; hint?: string };
}

export function errorOf({ message = "", hint = "", code }: NonNullable<Failure["error"]>) {
  return Object.assign(new Error(`${message}\n${hint}`.trim() || "The tool failed."), { code });
}

export async function hostDownload(app: App, name: string, mimeType: string, text: string) {
  if (!app.getHostCapabilities()?.downloadFile) return false;
  const resource = { uri: `file:///${encodeURIComponent(name)}`, mimeType, text };
  return app.downloadFile({ contents: [{ type: "resource", resource }] }).then(
    ({ isError }) => !isError,
    () => false,
  );
}
