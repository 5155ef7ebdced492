// The entry point of the apps inside an MCP host. The opening tool's result is the first view.
import { App, type McpUiHostContext } from "@modelcontextprotocol/ext-apps";
import { createRoot } from "react-dom/client";
import type { Host, View } from "./shell/host";
import { Loading, Problem } from "./shell/parts";
import { Shell } from "./shell/Shell";
import { chooseTheme, startTheme } from "./theme";
import { hostDownload, payloadOf } from "./tool_result";

const element = document.getElementById("shell") ?? document.body;
const root = createRoot(element);
const app = new App({ name: "assay", version: "1.0.0" }, {}, { autoResize: true });

const host: Host = {
  isHosted: true,
  download: (name, type, text) => hostDownload(app, name, type, text),
  openLink: (url) => void app.openLink({ url }).catch(console.warn),
  call: async (from, name, args) =>
    payloadOf(
      await app.callServerTool({
        name: "call_app_tool",
        arguments: { app: from, name, arguments: args },
      }),
    ),
  go: (place) => root.render(<Shell host={host} place={place} />),
};

const fail = (error: unknown) => root.render(<Problem error={error} />);

function followHost(context?: McpUiHostContext) {
  if (context?.theme) chooseTheme(context.theme);
}

document.documentElement.classList.add("embedded");
startTheme();
root.render(<Loading />);
app.addEventListener("toolresult", (result) => {
  try {
    host.go({
      app: element.dataset.app ?? "hub",
      view: payloadOf<{ view_state: View }>(result).view_state ?? {},
    });
  } catch (error) {
    fail(error);
  }
});
app.addEventListener("toolcancelled", () => fail("The request was cancelled."));
app.addEventListener("hostcontextchanged", followHost);
app.connect().then(
  () => followHost(app.getHostContext()),
  () => fail("This view could not reach its host."),
);
