// The entry point of the apps in a browser, where a view is its address.
import { createRoot } from "react-dom/client";
import { download } from "./download";
import { addressOf, type Host, type Place } from "./shell/host";
import { Shell } from "./shell/Shell";
import "./styles/shell.css";
import { chooseTheme, currentTheme, onThemeChange, startTheme } from "./theme";
import { errorOf, type Failure } from "./tool_result";

const element = document.getElementById("shell") ?? document.body;
const root = createRoot(element);
const app = element.dataset.app ?? "hub";

function draw() {
  root.render(
    <Shell
      host={host}
      place={{ app, view: Object.fromEntries(new URLSearchParams(location.search)) }}
    />,
  );
}

const host: Host = {
  isHosted: false,
  download,
  openLink: (url) => void open(url, "_blank", "noreferrer"),
  async call(from, tool, args) {
    const headers = { "content-type": "application/json", "x-errors-in-body": "1" };
    const response = await fetch(`/app/${from}/api/tool/${tool}`, {
      method: "POST",
      headers,
      body: JSON.stringify(args),
    }).catch(() => {
      throw new Error("The server cannot be reached.");
    });
    if (response.status === 401)
      throw new Error("Your sign-in has ended.\nReload the page to sign in again.");
    if (!response.ok) throw new Error(await response.text());
    const reply = (await response.json()) as Failure;
    if (reply.error) throw errorOf(reply.error);
    return reply;
  },
  go(place: Place, replaces) {
    if (place.app !== app) return location.assign(addressOf(place));
    history[replaces ? "replaceState" : "pushState"](null, "", addressOf(place));
    draw();
  },
};

startTheme();
const kept = sessionStorage.getItem("theme");
if (kept === "dark" || kept === "light") chooseTheme(kept);
onThemeChange(
  () =>
    document.activeElement?.matches(".theme") && sessionStorage.setItem("theme", currentTheme()),
);
addEventListener("popstate", draw);
draw();
