// Reads the project's Markdown pages: their code blocks, links and headings.
import fs from "node:fs";
import path from "node:path";
import { REPOSITORY } from "./sandbox.ts";

export interface CodeBlock {
  /** The words after the opening fence, such as `["sh", "test"]`. */
  words: string[];
  text: string;
  line: number;
}

const FENCED = /^( *)(`{3,})([^`\n]*)\n([^]*?)^\1\2 *$/gm;

/** The Markdown files under a folder, by their paths from the repository's root. */
export function pagesUnder(folder: string): string[] {
  return fs.readdirSync(path.join(REPOSITORY, folder), { withFileTypes: true }).flatMap((entry) => {
    const name = path.join(folder, entry.name);
    if (entry.isDirectory()) return entry.name === "node_modules" ? [] : pagesUnder(name);
    return name.endsWith(".md") ? [name] : [];
  });
}

export const readPage = (page: string) => fs.readFileSync(path.join(REPOSITORY, page), "utf8");

export function codeBlocks(markdown: string): CodeBlock[] {
  return [...markdown.matchAll(FENCED)].map((found) => ({
    words: found[3].trim().split(/\s+/),
    text: found[4].replace(new RegExp(`^${found[1]}`, "gm"), ""),
    line: markdown.slice(0, found.index).split("\n").length,
  }));
}

/** The targets of the links and pictures that lead to a file or an anchor, and not to the web. */
export function relativeLinks(markdown: string) {
  const prose = markdown.replace(FENCED, "").replace(/(`+)[^`\n].*?\1/g, "");
  return [...prose.matchAll(/\]\(([^)\s]+)\)/g)]
    .map((found) => found[1])
    .filter((target) => !/^[a-z]+:/.test(target));
}

/** The anchors that GitHub gives the headings. A repeated one gets `-1`, `-2` and so on. */
export function anchors(markdown: string) {
  const all = new Set<string>();
  for (const [, heading] of markdown.replace(FENCED, "").matchAll(/^#+ +(.*)$/gm)) {
    const slug = heading
      .replace(/\]\([^)]*\)/g, "")
      .trim()
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-");
    let anchor = slug;
    for (let repeat = 1; all.has(anchor); repeat++) anchor = `${slug}-${repeat}`;
    all.add(anchor);
  }
  return all;
}
