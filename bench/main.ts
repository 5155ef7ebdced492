import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { asMarkdown, isMissed } from "./figures.js";
import { LineProcess } from "./line_process.js";
import { measureQueries } from "./queries.js";
import { measureStartUp } from "./start_up.js";

const root = fileURLToPath(new URL("..", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "assay-bench-"));

// 1,000 rows of six columns are more than the default reply size.
const settings = { ASSAY_HOME: join(folder, "home"), ASSAY_MAX_RESPONSE_BYTES: "1000000" };
const startAssay = (): LineProcess => new LineProcess(join(root, "build/assay"), ["demo", "--serve"], settings, folder);

try {
  console.log(`Medians of alternating runs, on ${String(cpus().length)} cores of ${cpus()[0]?.model ?? "an unknown processor"}\n`);
  const figures = [...(await measureStartUp(root, startAssay, folder)), ...(await measureQueries(root, startAssay, folder))];
  console.log(asMarkdown(figures));
  process.exitCode = figures.some(isMissed) ? 1 : 0;
} finally {
  rmSync(folder, { recursive: true });
}
