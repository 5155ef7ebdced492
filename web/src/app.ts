// The entry point inside an MCP host. The tool result names a page, which is read in pieces.
import { App, type McpUiHostContext } from "@modelcontextprotocol/ext-apps";
import type { Chart } from "./charts/chart";
import type { Report } from "./data";
import { closest, element } from "./dom";
import { enliven } from "./report";
import { chooseTheme, startTheme } from "./theme";

type ToolResult = Awaited<ReturnType<App["callServerTool"]>>;

interface Payload {
  report_id?: string;
  chart_id?: string;
  charts?: { chart_id?: string }[];
  text?: string;
  next_page_token?: string | null;
  error?: { message?: string; hint?: string };
}

const app = new App({ name: "assay report", version: "1.0.0" }, {}, { autoResize: true });
const root = document.getElementById("report") ?? document.body;
let charts: Chart[] = [];
let latest: ToolResult | undefined;

function clear() {
  for (const chart of charts.splice(0)) chart.dispose();
  document.querySelector("dialog")?.close();
}

function say(text: string, role: "status" | "alert" = "status") {
  clear();
  const message = element("p", "message", text);
  message.setAttribute("role", role);
  root.replaceChildren(message);
}

/** Throws the tool's own words if it failed. Some hosts pass on only the text block. */
function payloadOf(result: ToolResult): Payload {
  const text = result.content?.find((block) => block.type === "text")?.text ?? "";
  let payload = result.structuredContent as Payload | undefined;
  try {
    payload ??= JSON.parse(text) as Payload;
  } catch {
    // A profile may answer in prose.
  }
  if (!result.isError) return payload ?? {};
  const { message = text, hint = "" } = payload?.error ?? {};
  throw new Error(`${message}\n${hint}`.trim() || "The tool failed.");
}

function idsOf({ report_id, chart_id, charts }: Payload) {
  const one = report_id ?? chart_id;
  if (one) return [one];
  return Array.isArray(charts) ? charts.flatMap((chart) => chart.chart_id ?? []) : [];
}

async function readPage(ids: string[]) {
  let text = "";
  let token: Payload["next_page_token"];
  do {
    const args = token ? { ids, page_token: token } : { ids };
    const piece = payloadOf(await app.callServerTool({ name: "read_page", arguments: args }));
    text += piece.text ?? "";
    token = piece.next_page_token;
  } while (token);
  return JSON.parse(text) as Report;
}

async function saveCsv(name: string, text: string) {
  if (!app.getHostCapabilities()?.downloadFile) return false;
  const resource = { uri: `file:///${encodeURIComponent(name)}`, mimeType: "text/csv", text };
  return app.downloadFile({ contents: [{ type: "resource", resource }] }).then(
    ({ isError }) => !isError,
    () => false,
  );
}

async function show(result: ToolResult) {
  latest = result;
  try {
    const ids = idsOf(payloadOf(result));
    if (!ids.length) return say("There is no chart or report to show.");
    const report = await readPage(ids);
    if (latest !== result) return;
    clear();
    // The only markup taken as such: the server escaped it, as it does for the file.
    root.innerHTML = report.body_html ?? "";
    charts = enliven(root, report, { embedded: true, saveCsv });
  } catch (error) {
    if (latest === result) say(error instanceof Error ? error.message : String(error), "alert");
  }
}

/** A sandboxed frame cannot open links, and even a fragment would navigate it away. */
function followLink(event: MouseEvent) {
  const url = closest(event, "a[href]")?.getAttribute("href");
  if (!url || event.defaultPrevented) return;
  event.preventDefault();
  if (url.startsWith("#"))
    document.getElementById(url.slice(1))?.scrollIntoView({ block: "center" });
  else if (/^(https?|mailto):/i.test(url)) app.openLink({ url }).catch(console.warn);
}

function followHost(context?: McpUiHostContext) {
  if (context?.theme) chooseTheme(context.theme);
}

document.documentElement.classList.add("embedded");
startTheme();
say("Loading…");
root.addEventListener("click", followLink);
app.addEventListener("toolresult", show);
app.addEventListener("toolcancelled", () => say("The request was cancelled."));
app.addEventListener("hostcontextchanged", followHost);
app.connect().then(
  () => followHost(app.getHostContext()),
  () => say("This view could not reach its host.", "alert"),
);
