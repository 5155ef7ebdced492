import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { measureAlerts } from "./alerts.js";
import { measureCatalog } from "./catalog.js";
import { measureClaims } from "./claims.js";
import { measureDocuments } from "./documents.js";
import { measureExactness } from "./exactness.js";
import { asMarkdown, type Figure, isMissed } from "./figures.js";
import { FILE_PARTS } from "./files.js";
import { measureJoins } from "./joins.js";
import { LineProcess } from "./line_process.js";
import { measureMeasurement } from "./measurement.js";
import { measureMetrics } from "./metrics.js";
import { measureModelLoading } from "./model_loading.js";
import { measurePages } from "./pages.js";
import { measurePlans } from "./plans/plans.js";
import { measurePolicy } from "./policy.js";
import { measureQueries } from "./queries.js";
import { measureRemote } from "./remote.js";
import { measureReport } from "./report.js";
import { ROLLUP_PARTS } from "./rollups.js";
import { SCALE_PARTS } from "./scale.js";
import { measureScans } from "./scans.js";
import { measureReportDisk, measureSharing } from "./sharing.js";
import { clickHouseSource, postgresSource } from "./sources.js";
import { measureStartUp } from "./start_up.js";
import { measureTeam } from "./team.js";

const root = fileURLToPath(new URL("..", import.meta.url));

function startAssay(args: string[], env: NodeJS.ProcessEnv, folder: string): LineProcess {
  // 1,000 rows of six columns are more than the default reply size.
  const settings = {
    ASSAY_HOME: join(folder, "home"),
    ASSAY_MAX_RESPONSE_BYTES: "1000000",
    ...env,
  };
  return new LineProcess(join(root, "build/assay"), args, settings, folder);
}

const onDemo = (folder: string) => (): LineProcess => startAssay(["demo", "--serve"], {}, folder);
const onUrl =
  (folder: string) =>
  (url: string): LineProcess =>
    startAssay([], { ASSAY_URL: url }, folder);

const PARTS: Record<string, (folder: string) => Promise<Figure[]>> = {
  "start-up": (folder) => measureStartUp(root, onDemo(folder), folder),
  embedded: (folder) => measureQueries(root, onDemo(folder), folder),
  clickhouse: (folder) => measureRemote(root, clickHouseSource, onUrl(folder), folder),
  exactness: (folder) => measureExactness((env) => startAssay([], env, folder)),
  catalog: (folder) =>
    measureCatalog((manifest) => startAssay([], { ASSAY_DBT_MANIFEST: manifest }, folder), folder),
  metrics: (folder) =>
    measureMetrics(root, (models) => startAssay([], { ASSAY_MODELS: models }, folder)),
  "model-loading": (folder) =>
    measureModelLoading((models) => startAssay([], { ASSAY_MODELS: models }, folder), folder),
  plans: (folder) => measurePlans(root, (env) => startAssay([], env, folder)),
  report: (folder) => measureReport(onDemo(folder)()),
  claims: (folder) => measureClaims(startAssay([], {}, folder)),
  sharing: (folder) => measureSharing(onDemo(folder)()),
  "report-disk": (folder) => measureReportDisk(onDemo(folder)(), folder),
  postgres: (folder) => measureRemote(root, postgresSource, onUrl(folder), folder),
  documents: (folder) => measureDocuments(startAssay([], {}, folder)),
  alerts: (folder) => measureAlerts((env) => startAssay([], env, folder), folder),
  measurement: (folder) => measureMeasurement((env) => startAssay([], env, folder), folder),
  pages: (folder) => measurePages(root, folder),
  scans: (folder) => measureScans((env) => startAssay([], env, folder)),
  joins: (folder) => measureJoins((env) => startAssay([], env, folder), folder),
  policy: (folder) => measurePolicy((env) => startAssay([], env, folder), folder),
  team: (folder) => measureTeam(root, (env) => startAssay([], env, folder), folder),
};
for (const [name, measure] of Object.entries({ ...SCALE_PARTS, ...ROLLUP_PARTS }))
  PARTS[name] = (folder) => measure((env) => startAssay([], env, folder), folder);
for (const [name, measure] of Object.entries(FILE_PARTS))
  PARTS[name] = (folder) => measure(join(root, "build/assay"), folder);

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const unknown = chosen.find((name) => !Object.hasOwn(PARTS, name));
if (unknown !== undefined) {
  console.error(`Unknown part '${unknown}'. Choose from ${Object.keys(PARTS).join(", ")}.`);
  process.exit(2);
}

console.log(
  `Medians of alternating runs, on ${String(cpus().length)} cores of ${cpus()[0]?.model ?? "an unknown processor"}\n`,
);
const figures: Figure[] = [];
for (const name of chosen) {
  const folder = mkdtempSync(join(tmpdir(), "assay-bench-"));
  try {
    figures.push(...(await PARTS[name](folder)));
  } catch (error) {
    console.error(`The ${name} part failed: ${String(error)}\n`);
    process.exitCode = 1;
  } finally {
    rmSync(folder, { recursive: true });
  }
}
console.log(asMarkdown(figures));
if (figures.some(isMissed)) process.exitCode = 1;
