import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import type { TestContext } from "node:test";
import { pathToFileURL } from "node:url";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { REPOSITORY } from "./sandbox.ts";
import type { Conversation } from "./server.ts";

const WEB = path.join(REPOSITORY, "web");

export const launch = () => chromium.launch({ executablePath: "/usr/bin/chromium" });

/** A tab that fails its test on any console error, alert, or request beyond the page itself. */
async function watchedPage(
  t: TestContext,
  browser: Browser,
  url: string,
  options = {},
  site = url,
) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 800 }, ...options });
  page.setDefaultTimeout(20_000);
  const faults: string[] = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("dialog", (dialog) => {
    faults.push(`alert: ${dialog.message()}`);
    return dialog.dismiss();
  });
  await page.route("**", (route) => {
    if (route.request().url().startsWith(site)) return route.continue();
    faults.push(`request: ${route.request().url()}`);
    return route.abort();
  });
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

export function openFile(
  t: TestContext,
  browser: Browser,
  file: string,
  options: BrowserContextOptions = {},
) {
  return watchedPage(t, browser, pathToFileURL(file).href, options);
}

/** One of a server's own pages, after its sign-in form. */
export async function signIn(t: TestContext, browser: Browser, url: string, token: string) {
  const page = await watchedPage(t, browser, url, {}, `${new URL(url).origin}/`);
  await page.getByLabel("Access token").fill(token);
  await page.keyboard.press("Enter");
  await page.getByRole("navigation").waitFor();
  return page;
}

const HOST = `
  import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";
  window.embed = async (html, result) => {
    const frame = document.body.appendChild(document.createElement("iframe"));
    frame.sandbox = "allow-scripts";
    frame.width = 800;
    const capabilities = { serverTools: {}, openLinks: {}, downloadFile: {} };
    const bridge = new AppBridge(null, { name: "host", version: "1" }, capabilities, {
      hostContext: { theme: "dark" },
    });
    Object.assign(window, { bridge, asked: [] });
    bridge.oncalltool = (params) => window.callTool(params);
    bridge.onopenlink = bridge.ondownloadfile = async (params) => (asked.push(params), {});
    bridge.onsizechange = ({ height }) => (frame.height = height);
    bridge.oninitialized = async () => {
      await bridge.sendToolInput({ arguments: {} });
      await bridge.sendToolResult(result);
    };
    await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
    frame.srcdoc = html;
  };`;

let hostScript: Promise<string> | undefined;

async function bundleHost() {
  const esbuild = await import(
    pathToFileURL(path.join(WEB, "node_modules/esbuild/lib/main.js")).href
  );
  const built = await esbuild.build({
    stdin: { contents: HOST, resolveDir: WEB },
    bundle: true,
    write: false,
  });
  return built.outputFiles[0].text as string;
}

/**
 * Shows a tool's result in a sandboxed frame, under ext-apps' own host side, in its dark theme.
 * The page's `asked` lists the links and downloads that the app requested.
 */
export async function openApp(
  t: TestContext,
  browser: Browser,
  server: Conversation,
  result: object,
  uri = "ui://assay/report",
) {
  const { contents } = await server.result("resources/read", { uri });
  assert.equal(contents[0].mimeType, "text/html;profile=mcp-app");
  const page = await watchedPage(t, browser, "about:blank");
  await page.exposeFunction("callTool", ({ name, arguments: args }: any) =>
    server.result("tools/call", { name, arguments: args }),
  );
  await page.addScriptTag({ content: await (hostScript ??= bundleHost()) });
  await page.evaluate(
    ([html, shown]) => (window as any).embed(html, shown),
    [contents[0].text, result],
  );
  return { page, app: page.frameLocator("iframe") };
}

/** The name and text of the file that `click` saves. */
export async function download(page: Page, click: () => unknown) {
  const [file] = await Promise.all([page.waitForEvent("download"), click()]);
  return { name: file.suggestedFilename(), text: fs.readFileSync(await file.path(), "utf8") };
}
