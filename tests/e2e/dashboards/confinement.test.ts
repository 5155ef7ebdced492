// A published page cannot get back what its frame takes away, in a browser or inside an MCP host.
import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { after, test, type TestContext } from "node:test";
import { launch, openApp } from "../support/browser.ts";
import { serveShop } from "../support/http.ts";

const browser = await launch();
after(() => browser.close());

/** A port on loopback that counts the connections to it. */
async function listen(t: TestContext) {
  const seen = { connections: 0, address: "" };
  const listener = net.createServer((socket) => (seen.connections++, socket.destroy()));
  await once(listener.listen(0, "127.0.0.1"), "listening");
  t.after(() => listener.close());
  seen.address = `127.0.0.1:${(listener.address() as net.AddressInfo).port}`;
  return seen;
}

/** A script that tries to reach `address` by WebRTC and by <link>, and then says what was allowed. */
const reachFor = (address: string) => `
  function reach() {
    const turn = { urls: "turn:${address}?transport=tcp", username: "a", credential: "b" };
    const hint = { rel: "preconnect", href: "http://${address}" };
    const attempts = {
      rtc: () => new RTCPeerConnection({ iceServers: [turn], iceCandidatePoolSize: 1 }),
      link: () => document.head.append(Object.assign(document.createElement("link"), hint)),
      frame: () => document.body.append(document.createElement("iframe")),
    };
    const allowed = Object.keys(attempts).filter((name) => {
      try {
        return attempts[name](), true;
      } catch {
        return false;
      }
    });
    document.querySelector("p").textContent = "Allowed: " + (allowed.join() || "nothing");
  }`;

async function publish(t: TestContext, html: string) {
  const caller = (await serveShop(t)).as();
  const { slug, url } = await caller.call("publish_dashboard", { name: "Page", html });
  return { caller, slug, url };
}

/** Shows the document of a page's frame in a tab of its own, after running `prelude` there. */
async function showInTab(t: TestContext, html: string, prelude = "") {
  const { caller, slug, url } = await publish(t, html);
  const { document } = await caller.call("call_app_tool", {
    app: "dashboard",
    name: "get_dashboard_frame",
    arguments: { slug },
  });
  const tab = await browser.newPage();
  t.after(() => tab.close());
  const body = document.replace("<script", `<script>${prelude}</script>$&`);
  await tab.route(url, (route) => route.fulfill({ contentType: "text/html", body }));
  await tab.goto(url);
  return tab;
}

test("inside an MCP host, a page has neither WebRTC, nor <link>, nor a further frame", async (t) => {
  const listener = await listen(t);
  const html = `<link rel=preconnect href="http://${listener.address}"><p></p>
    <script>${reachFor(listener.address)}; reach()</script>`;
  const { caller, slug } = await publish(t, html);
  const result = await caller.result("tools/call", { name: "open_dashboard", arguments: { slug } });
  const { app } = await openApp(t, browser, caller, result, "ui://assay/dashboard");
  const shown = await app.frameLocator("iframe").getByText("Allowed:").textContent();
  assert.deepEqual([shown, listener.connections], ["Allowed: nothing", 0]);
});

test("a javascript: address gives a page no new window", async (t) => {
  const listener = await listen(t);
  const html = `<p></p><script>${reachFor(listener.address)}
    const replacement = "<p></p><script>(" + reach + ")()</" + "script>";
    addEventListener("securitypolicyviolation", reach);
    onload = () => (location.href = "javascript:replacement");</script>`;
  // Chromium runs no such address in a sandboxed frame. A tab stands in for a browser that does.
  const tab = await showInTab(t, html);
  const shown = await tab.getByText("Allowed:").textContent();
  assert.deepEqual([shown, listener.connections], ["Allowed: nothing", 0]);
});

test("a browser without Trusted Types is told so, and does not run the page", async (t) => {
  // A stand-in for such a browser, which also ignores the policy that requires Trusted Types.
  const withoutThem = `trustedTypes.createPolicy("default", { createHTML: (text) => text });
    delete window.trustedTypes;`;
  const tab = await showInTab(t, "<p>It ran", withoutThem);
  assert.match((await tab.locator("p").textContent()) ?? "", /no Trusted Types.*was not run/);
});
