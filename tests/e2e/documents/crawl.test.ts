// Crawling a folder of documents: formats, changes, links and access.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { chromium } from "playwright-core";
import { SHOP } from "../support/data.ts";
import { Sandbox } from "../support/sandbox.ts";

async function pdfOf(html: string) {
  const browser = await chromium.launch({ executablePath: "/usr/bin/chromium" });
  try {
    const page = await browser.newPage();
    await page.setContent(html);
    return await page.pdf();
  } finally {
    await browser.close();
  }
}

async function library(t: TestContext, files: Record<string, string | Uint8Array>) {
  const box = new Sandbox(t, SHOP);
  const root = path.join(box.root, "handbook");
  box.write(files, root);
  return { box, root, server: await box.serve({ ASSAY_DOCUMENT_ROOTS: root }) };
}

test("a crawl reads each format, names each file that it cannot, and follows changes", async (t) => {
  const { box, root, server } = await library(t, {
    "refunds.md":
      "\uFEFF# Refund policy\r\n\r\nSee [shipping](ops/Ship%20notes.TXT).\r\n\r\n## Deadlines\r\n\r\nMoney is returned within thirty days.\r\n",
    "ops/Ship notes.TXT": "Parcels leave on Tuesdays.",
    "page.html":
      "<title>Caf&eacute; rules</title><script>var zebra</script><h2>Hours</h2><table><tr><td>Opening<td>nine</table><a href=refunds.md>x</a>",
    "annual.pdf": await pdfOf(
      "<p>Preface</p><p style='break-before: page'>Dividends rose sharply.</p>",
    ),
    "broken.pdf": "%PDF-1.4 no more",
    "latin.txt": Buffer.from("caf\xe9", "latin1"),
    "empty.md": "\n",
    "photo.png": "",
    ".private/keys.md": "zebra",
  });
  const crawled = await server.call("brain_crawl_folder", { path: root, roles: ["public"] });
  assert.deepEqual([crawled.ingested, crawled.skipped], [4, 1]);
  assert.deepEqual(
    crawled.errors.map(({ file, error }) => [file, error.split(/[.,]/)[0]]),
    [
      ["broken.pdf", "It is damaged"],
      ["empty.md", "It holds no text"],
      ["latin.txt", "It is not UTF-8 text"],
    ],
  );

  const best = async (query: string, filters?: object) =>
    (await server.call("ask_brain", { query, filters })).hits[0];
  const refund = await best("when is money returned?");
  assert.deepEqual(
    [refund.title, refund.heading, refund.chunk_idx, refund.uri],
    ["Refund policy", "Deadlines", 1, "/handbook/refunds.md"],
  );
  assert.equal(
    (await server.call("brain_context", { doc_id: refund.doc_id, chunk_idx: 1 })).chunks.length,
    2,
  );
  assert.deepEqual(await best("opening hours").then(({ title, chunk }) => [title, chunk]), [
    "Café rules",
    "## Hours\n\nOpening | nine\n\nx",
  ]);
  assert.deepEqual(await best("dividend").then(({ doc_type, page }) => [doc_type, page]), [
    "pdf",
    2,
  ]);
  assert.equal(
    (await best("parcles", { folder: "handbook/ops/", type: "TEXT", since: "2020-01-01" })).title,
    "Ship notes",
  );
  for (const [query, filters] of [
    ["zebra"],
    ["parcels", { folder: "/handbook/op" }],
    ["parcels", { until: "2020-01-01" }],
  ] as const)
    assert.equal(await best(query, filters), undefined);
  const related = await server.call("brain_related", { doc_id: refund.doc_id });
  assert.deepEqual(
    related.relations.map((each) => Object.values(each).join(" ")),
    ["Refund policy links_to Ship notes", "Café rules links_to Refund policy"],
  );

  await server.call("brain_exclude", {
    doc_id: (await best("dividend")).doc_id,
    principal: "local",
  });
  box.write({ "refunds.md": "# Refund policy\n\nMoney is returned within sixty days." }, root);
  fs.rmSync(path.join(root, "ops"), { recursive: true });
  const again = await server.call("brain_crawl_folder", { path: "." });
  assert.deepEqual([again.ingested, again.unchanged, again.removed], [3, 2, 1]);
  assert.match((await server.call("brain_get_doc", { doc_id: refund.doc_id })).body, /sixty/);
  assert.deepEqual((await server.call("brain_facets")).types, { html: 1, markdown: 1 });
});

test("a crawl stays inside its roots, wherever a link points", async (t) => {
  const { box, root, server } = await library(t, {
    "in.md": "inside",
    "deep.html": "<div>".repeat(20_000) + "bottom",
  });
  box.write({ "handbook-private/out.md": "outside" }, box.root);
  fs.symlinkSync(path.join(box.root, "handbook-private"), path.join(root, "folder"));
  fs.symlinkSync(path.join(box.root, "handbook-private/out.md"), path.join(root, "file.md"));
  for (const outside of [
    box.root,
    `${root}-private`,
    "../handbook-private",
    "folder",
    path.join(box.root, "missing"),
  ])
    assert.equal(
      (await server.failure("brain_crawl_folder", { path: outside })).code,
      "NOT_ALLOWED",
      outside,
    );
  await server.call("brain_crawl_folder", { path: root, roles: ["public"] });
  assert.deepEqual(
    (await server.call("ask_brain", { query: "inside outside" })).hits.map((hit) => hit.chunk),
    ["inside"],
  );
});

test("a crawl never widens access unasked, and says when old text is still served", async (t) => {
  const { box, root, server } = await library(t, {
    "hr/pay.md": "salaries",
    "a.md": "alpha",
    "b.md": "beta",
    "c.md": "gamma",
    "d.md": "delta",
  });
  const crawl = (args: object) =>
    server.call("brain_crawl_folder", { path: ".", roles: ["public"], ...args });
  const seen = async () => (await server.call("brain_browse")).documents.map((each) => each.title);
  fs.symlinkSync("hr/pay.md", path.join(root, "link.md"));
  await crawl({ path: "hr", roles: ["hr"] });
  const [a, b] = (await crawl({})).docs;
  await server.call("brain_set_doc_roles", { doc_id: a.doc_id, roles: [] });
  await server.call("brain_remove", { doc_id: b.doc_id });
  box.write({ "c.md": "", "d.md": Buffer.from("d\xe9lta", "latin1") }, root);
  const again = await crawl({});
  assert.deepEqual(await seen(), ["d"]);
  assert.match(again.warnings.join(), /2 of them keep/);
  assert.match(again.errors[1].error, /earlier text is still served/);
  assert.deepEqual(
    (await server.call("brain_access")).documents.map((each) => each.roles.join()).sort(),
    ["", "hr", "public"],
  );

  await crawl({ replace_roles: true });
  fs.renameSync(root, `${root}-away`);
  fs.mkdirSync(root);
  assert.match((await crawl({})).warnings.join(), /not mounted/);
  assert.deepEqual(await seen(), ["a", "b", "d", "pay"]);
});

test("a file that is moved keeps its roles, its exclusions and its removal", async (t) => {
  const files = {
    "hr/pay.md": "salaries",
    "a.md": "alpha",
    "b.md": "beta",
    "c.md": "gamma",
    "d.md": "# Deal\n\ndelta",
    "e.md": "epsilon",
    "f.md": "open",
  };
  const { box, root, server } = await library(t, files);
  const crawl = (args = {}) =>
    server.call("brain_crawl_folder", { path: ".", roles: ["public"], ...args });
  const seen = async () =>
    (await server.call("brain_browse")).documents.map((each) => each.title).sort();
  const move = (from: string, to: string) => {
    fs.renameSync(path.join(root, from), path.join(root, to));
  };
  await crawl({ path: "hr", roles: ["hr"] });
  const [a, b, c, d, e] = (await crawl()).docs;
  await server.call("brain_set_doc_roles", { doc_id: a.doc_id, roles: ["board"] });
  await server.call("brain_remove", { doc_id: b.doc_id });
  for (const { doc_id } of [c, d, e])
    await server.call("brain_exclude", { doc_id, principal: "local" });
  move("hr", "people");
  for (const name of "abcf") move(`${name}.md`, `${name}2.md`);
  fs.rmSync(path.join(root, "d.md"));
  box.write({ "d2.md": "# Deal\n\nedited" }, root);
  move("e.md", "../e.md");
  await crawl();
  move("../e.md", "e2.md");
  await crawl();
  assert.deepEqual(await seen(), ["f2"]);
  for (const role of ["hr", "board"])
    await server.call("brain_grant", { role, principal: "local" });
  assert.deepEqual(await seen(), ["a2", "f2", "pay"]);
  await crawl({ replace_roles: true });
  assert.deepEqual(await seen(), ["a2", "b2", "f2", "pay"]);
});
