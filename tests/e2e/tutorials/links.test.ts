// The manual's links lead somewhere, and its index leads to every page.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { anchors, pagesUnder, readPage, relativeLinks } from "../support/markdown.ts";
import { REPOSITORY } from "../support/sandbox.ts";

const PAGES = [
  ...fs.readdirSync(REPOSITORY).filter((name) => name.endsWith(".md")),
  ...["docs", "tests", "bench", "examples", "src"].flatMap(pagesUnder),
];

function linksOf(page: string) {
  return relativeLinks(readPage(page)).map((link) => {
    const [target, anchor] = link.split("#");
    return { link, anchor, file: target ? path.join(path.dirname(page), decodeURI(target)) : page };
  });
}

test("every relative link and anchor resolves", () => {
  const broken = PAGES.flatMap((page) =>
    linksOf(page)
      .filter(({ file, anchor }) => {
        if (!fs.existsSync(path.join(REPOSITORY, file))) return true;
        return anchor !== undefined && !anchors(readPage(file)).has(anchor);
      })
      .map(({ link }) => `${page}: ${link}`),
  );
  assert.deepEqual(broken, []);
});

test("every page is in the index", () => {
  const indexed = new Set(["docs/README.md", ...linksOf("docs/README.md").map(({ file }) => file)]);
  assert.deepEqual(
    pagesUnder("docs").filter((page) => !indexed.has(page)),
    [],
  );
});

test("every picture is on a page", () => {
  const linked = new Set(PAGES.flatMap(linksOf).map(({ file }) => file));
  const pictures = fs
    .readdirSync(path.join(REPOSITORY, "docs/images"))
    .map((name) => `docs/images/${name}`);
  assert.deepEqual(
    pictures.filter((picture) => !linked.has(picture)),
    [],
  );
});
