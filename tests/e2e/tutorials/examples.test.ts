// Runs the tutorials, and the examples of the manual's other pages, from their Markdown.
import assert from "node:assert/strict";
import { test } from "node:test";
import { examplesOf, runExamples } from "../support/examples.ts";
import { codeBlocks, pagesUnder, readPage } from "../support/markdown.ts";

for (const page of ["README.md", ...pagesUnder("docs")]) {
  const blocks = codeBlocks(readPage(page));
  if (!blocks.some(({ words }) => ["test", "output"].includes(words[1]))) continue;
  test(`${page} shows what its commands give`, { timeout: 600_000 }, async (t) => {
    await runExamples(t, page, examplesOf(readPage(page)));
  });
}

test("every block of commands in a tutorial is run", () => {
  const tutorials = pagesUnder("docs/tutorials");
  assert.ok(tutorials.length >= 3);
  for (const page of tutorials) {
    const commands = codeBlocks(readPage(page)).filter(({ words }) => words[0] === "sh");
    assert.ok(commands.length > 0 && commands.every(({ words }) => words[1] === "test"), page);
  }
});

test("a page that shows something else fails", async (t) => {
  const run = (commands: string, kind: string, output: string, fence = "sh test") =>
    runExamples(
      t,
      "page",
      examplesOf(
        `~${fence}\n${commands}\n~\n~${kind} output\n${output}\n~\n`.replaceAll("~", "```"),
      ),
    );
  const reply = `echo '{"id": "r_0123456789abcdef", "rows": [1, 2], "sum": "100000000000000001"}'`;
  await run(reply, "json", '{"id": "r_fedcba9876543210", "rows": [1, "…"]}');
  await assert.rejects(run(reply, "json", '{"rows": [1, 3]}'), /rows\[1\] is 2/);
  await assert.rejects(run(reply, "json", '{"rows": [1]}'), /has 2 items/);
  await assert.rejects(run(reply, "json", '{"sum": "100000000000000002"}'), /reply.sum is/);
  await assert.rejects(run(reply, "json", '{"gone": "…"}'), /reply.gone is undefined/);
  await run("echo one; echo two; echo three", "text", "o…\n…");
  await assert.rejects(run("echo one; echo two", "text", "o…"), /The page shows/);
  await assert.rejects(run("false; echo one", "text", "one"), /It failed/);
  await assert.rejects(run("echo one", "text", "one", "sh test fails"), /It succeeded/);
});
