// The entry point inside an MCP host. The tool result names a page, which is read in pieces.
import { App, type McpUiHostContext } from "@modelcontextprotocol/ext-apps";
import type { Chart } from "./charts/chart";
import type { Report } from "./data";
import { element } from "./dom";
import { enliven, followLink } from "./report";
import { chooseTheme, startTheme } from "./theme";
import { hostDownload, payloadOf, type ToolResult } from "./tool_result";

interface Payload {
  report_id?: string;
  chart_id?: string;
  charts?: { chart_id?: string }[];
  text?: string;
  next_page_token?: string | null;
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
    const piece = payloadOf<Payload>(
      await app.callServerTool({ name: "read_page", arguments: args }),
    );
    text += piece.text ?? "";
    token = piece.next_page_token;
  } while (token);
  return JSON.parse(text) as Report;
}

const saveCsv = (name: string, text: string) => hostDownload(app, name, "text/csv", text);

async function show(result: ToolResult) {
  latest = result;
  try {
    const ids = idsOf(payloadOf<Payload>(result));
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

function followHost(context?: McpUiHostContext) {
  if (context?.theme) chooseTheme(context.theme);
}

document.documentElement.classList.add("embedded");
startTheme();
say("Loading…");
root.addEventListener("click", (event) =>
  followLink(event, (url) => app.openLink({ url }).catch(console.warn)),
);
app.addEventListener("toolresult", show);
app.addEventListener("toolcancelled", () => say("The request was cancelled."));
app.addEventListener("hostcontextchanged", followHost);
app.connect().then(
  () => followHost(app.getHostContext()),
  () => say("This view could not reach its host.", "alert"),
);
