import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { type Figure, median, timeRatio } from "./figures.js";
import { initialize, type LineProcess, request, resultOf } from "./line_process.js";

const LOADS = 11;
const SEARCH_ROUNDS = 20;
const PYTHON =
  "import json, sys, time; start = time.perf_counter(); kept = json.load(open(sys.argv[1])); print(time.perf_counter() - start)";

type Start = (manifest: string) => LineProcess;

interface Question {
  question: string;
  relevant: string[];
}

async function search(
  server: LineProcess,
  query: string,
): Promise<{ milliseconds: number; names: string[] }> {
  const line = request("tools/call", { name: "search_models", arguments: { query } });
  const begun = performance.now();
  const reply = await server.ask(line);
  const milliseconds = performance.now() - begun;
  const { structuredContent } = resultOf(reply) as {
    structuredContent?: { results: { name: string }[] };
  };
  if (!structuredContent?.results.length)
    throw new Error(`Nothing was found for ${query}: ${reply.toString()}`);
  return { milliseconds, names: structuredContent.results.map(({ name }) => name) };
}

/** From spawning the process to the answer of its first search. */
async function timeLoad(start: Start, manifest: string): Promise<number> {
  const begun = performance.now();
  const server = start(manifest);
  await initialize(server);
  await search(server, "daily");
  const milliseconds = performance.now() - begun;
  await server.close();
  return milliseconds;
}

/** Ten copies of everything, each with its own ids and model names. */
function tenfold(text: string): string {
  const whole = JSON.parse(text) as Record<string, Record<string, unknown>>;
  for (let copy = 1; copy < 10; copy++) {
    const renamed = text
      .replaceAll(/"(model|test|source|seed|macro)\.(\w+)\./g, `"$1.$2.c${String(copy)}_`)
      .replaceAll(/\b(api|fct|int|stg|contracts)_(?=\w)/g, `$1_c${String(copy)}_`);
    const more = JSON.parse(renamed) as typeof whole;
    for (const section of ["nodes", "sources", "macros", "parent_map", "child_map"])
      Object.assign(whole[section], more[section]);
  }
  return JSON.stringify(whole);
}

async function measureSearch(server: LineProcess, questions: Question[]): Promise<Figure[]> {
  await initialize(server);
  const times: number[] = [];
  let misses = 0;
  for (let round = 0; round < SEARCH_ROUNDS; round++) {
    for (const { question, relevant } of questions) {
      const { milliseconds, names } = await search(server, question);
      if (round > 0) times.push(milliseconds);
      else if (!names.slice(0, 5).some((name) => relevant.includes(name))) misses += 1;
    }
  }
  const mebibytes = server.residentMebibytes();
  await server.close();
  const alone = (measure: string, value: number, assay: string, target: number): Figure => ({
    measure,
    assay,
    yardstick: "",
    value,
    target,
  });
  return [
    alone("dbt: resident memory afterwards, MiB", mebibytes, `${mebibytes.toFixed(1)} MiB`, 60),
    alone("dbt: a search, ms", median(times), `${median(times).toFixed(2)} ms`, 1),
    alone(
      "dbt: questions with no right model in the top five",
      misses,
      `${String(misses)} of ${String(questions.length)}`,
      10,
    ),
  ];
}

export async function measureCatalog(start: Start, folder: string): Promise<Figure[]> {
  const data = process.env.ASSAY_REFERENCE_DATA;
  if (!data) {
    console.error(
      "The catalog part is skipped: it needs the dbt-cerebro artifacts in ASSAY_REFERENCE_DATA.\n",
    );
    return [];
  }
  const read = (name: string): Buffer => readFileSync(join(data, "dbt-cerebro", name));
  const text = gunzipSync(read("manifest.json.gz")).toString();
  const [usual, large] = [text, tenfold(text)].map((content, index) => {
    const file = join(folder, String(index), "manifest.json");
    mkdirSync(join(file, ".."));
    writeFileSync(file, content);
    return file;
  });
  const times = { usual: [] as number[], large: [] as number[], python: [] as number[] };
  for (let round = 0; round < LOADS; round++) {
    times.usual.push(await timeLoad(start, usual));
    times.python.push(
      1000 * Number(execFileSync("python3", ["-c", PYTHON, usual], { encoding: "utf8" })),
    );
    times.large.push(await timeLoad(start, large));
  }
  const questions = read("search.jsonl")
    .toString()
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line) as Question);
  return [
    timeRatio(
      "dbt: load and index 18 MB, ratio",
      times.usual,
      times.python,
      "Python's `json.load`",
      1,
    ),
    timeRatio(
      "dbt: ten times the manifest, ratio",
      times.large,
      times.usual,
      "the manifest itself",
      12,
    ),
    ...(await measureSearch(start(usual), questions)),
  ];
}
