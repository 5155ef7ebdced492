import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { type Figure, median } from "./figures.js";

const ROUNDS = 7;
const VIEWS = [
  ["The catalog, to its first results", "/app/data_catalog", ".hits a"],
  [
    "A model's page, to its columns",
    "/app/data_catalog?entity=int_execution_token_prices_daily",
    "tbody tr",
  ],
  [
    "Lineage two steps from a much-read model, to its graph",
    "/app/model_lineage?seed_model=int_execution_token_prices_daily&depth=2",
    ".node",
  ],
];

export async function measurePages(root: string, folder: string): Promise<Figure[]> {
  const reference = process.env.ASSAY_REFERENCE_DATA;
  if (!reference) throw new Error("It needs ASSAY_REFERENCE_DATA.");
  const env = {
    ASSAY_HOME: join(folder, "home"),
    ASSAY_DBT_MANIFEST: join(reference, "dbt-cerebro/manifest.json.gz"),
  };
  const server = spawn(join(root, "build/assay"), ["--http", "--no-auth", "--port=0"], {
    env,
    cwd: folder,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const browser = await chromium.launch({ executablePath: "/usr/bin/chromium" });
  try {
    const base = /http:[^\s]+(?=\/mcp)/.exec(String(await once(server.stdout, "data")))?.[0] ?? "";
    const figures: Figure[] = [];
    for (const [measure, path, ready] of VIEWS) {
      const times: number[] = [];
      for (let round = 0; round < ROUNDS; round++) {
        const page = await browser.newPage();
        const begun = performance.now();
        await page.goto(base + path, { waitUntil: "commit" });
        await page.locator(ready).first().waitFor();
        times.push(performance.now() - begun);
        await page.close();
      }
      figures.push({
        measure: `${measure}, ms`,
        assay: `${median(times).toFixed(0)} ms`,
        yardstick: "",
        value: median(times),
        target: 1000,
      });
    }
    return figures;
  } finally {
    await browser.close();
    server.kill();
    await once(server, "close");
  }
}
