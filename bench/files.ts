// Text files beside DuckDB, a large workbook, and a folder of many files.
import { execFile } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual, promisify } from "node:util";
import { DuckDBInstance } from "@duckdb/node-api";
import { timeCall } from "./calls.js";
import { type Figure, median, timeRatio } from "./figures.js";
import { initialize, LineProcess } from "./line_process.js";
import { COLUMNS, type Order, orderAt, Totals, workbookOf } from "./orders.js";

const ROUNDS = 5;
const FILE_BYTES = 200e6;
const WORKBOOK_ROWS = 200_000;
const FOLDER_FILES = 2000;

const asCsv = (order: Order): string =>
  `${order.map((value) => (value.includes(",") ? `"${value}"` : value)).join()}\n`;
const FORMATS = {
  CSV: { ending: "csv", head: asCsv(COLUMNS), line: asCsv },
  "JSON Lines": {
    ending: "jsonl",
    head: "",
    line: ([id, day, customer, region, product, quantity, amount, note]: Order): string =>
      `{"id":${id},"day":"${day}","customer":"${customer}","region":"${region}","product":"${product}","quantity":${quantity},"amount":${amount},"note":"${note}"}\n`,
  },
};
type Format = (typeof FORMATS)[keyof typeof FORMATS];

/** Orders in a file or a folder, with the answer that they must give. */
class Orders {
  readonly totals = new Totals();
  private asked = 0;

  constructor(
    private readonly program: string,
    private readonly folder: string,
    readonly path: string,
  ) {}

  /** The next `count` orders. */
  more(count: number): Order[] {
    return Array.from({ length: count }, () => this.totals.add(orderAt(this.totals.count)));
  }

  growTo(bytes: number, format: Format): void {
    while (statSync(this.path).size < bytes)
      appendFileSync(this.path, this.more(20_000).map(format.line).join(""));
  }

  /** No two statements are the same, so that no stored result can answer one. */
  sql(table: string): string {
    return `SELECT region, count(*), sum(quantity), round(sum(amount), 2) FROM ${table} WHERE quantity > -${String(++this.asked)} GROUP BY region ORDER BY region`;
  }

  check(rows: unknown[][]): void {
    const found = rows.map(([region, ...numbers]) => [region, ...numbers.map(Number)]);
    if (!isDeepStrictEqual(found, this.totals.rows()))
      throw new Error(`Wrong totals of ${this.path}: ${JSON.stringify(found)}`);
  }

  /** Runs `use` with settings whose state folder has no copy yet. */
  async inNewHome<Result>(use: (env: NodeJS.ProcessEnv) => Promise<Result>): Promise<Result> {
    const home = mkdtempSync(join(this.folder, "home-"));
    try {
      return await use({ ASSAY_HOME: home, ASSAY_DATA: this.path, ASSAY_QUERY_TIMEOUT: "600" });
    } finally {
      rmSync(home, { recursive: true });
    }
  }

  /** `first` is the time from starting a server on stdio to its first answer. */
  async serving<Result>(
    env: NodeJS.ProcessEnv,
    use: (
      first: number,
      ask: () => Promise<number>,
      server: LineProcess,
    ) => Promise<Result> | Result,
  ): Promise<Result> {
    const begun = performance.now();
    const server = new LineProcess(this.program, [], env, this.folder);
    const ask = async (): Promise<number> => {
      const timed = await timeCall<{ rows: unknown[][] }>(server, "execute_query", {
        sql: this.sql("orders"),
      });
      this.check(timed.reply.rows);
      return timed.milliseconds;
    };
    try {
      await initialize(server);
      await ask();
      return await use(performance.now() - begun, ask, server);
    } finally {
      await server.close();
    }
  }

  /** The whole life of an `assay call`. */
  async call(env: NodeJS.ProcessEnv): Promise<number> {
    const args = ["call", "execute_query", JSON.stringify({ sql: this.sql("orders") })];
    const begun = performance.now();
    const { stdout } = await promisify(execFile)(this.program, args, { env, cwd: this.folder });
    const milliseconds = performance.now() - begun;
    this.check((JSON.parse(stdout) as { rows: unknown[][] }).rows);
    return milliseconds;
  }

  /** DuckDB keeps no copy, so each of its answers costs this. It runs in this process. */
  async duckDb(pattern: string): Promise<number> {
    const begun = performance.now();
    const instance = await DuckDBInstance.create(":memory:", {
      autoinstall_known_extensions: "false",
    });
    const connection = await instance.connect();
    const rows = (await connection.runAndReadAll(this.sql(`'${pattern}'`))).getRows();
    const milliseconds = performance.now() - begun;
    connection.closeSync();
    instance.closeSync();
    this.check(rows);
    return milliseconds;
  }

  /** Milliseconds by what was timed. Each round starts without a copy. */
  async rounds(
    change: [string, () => void] | undefined,
    duckDbPattern?: string,
  ): Promise<Map<string, number[]>> {
    const times = new Map<string, number[]>();
    const note = (what: string, milliseconds: number): void => {
      times.set(what, [...(times.get(what) ?? []), milliseconds]);
    };
    for (let round = 0; round < ROUNDS; round++) {
      if (duckDbPattern !== undefined) note("DuckDB", await this.duckDb(duckDbPattern));
      await this.inNewHome(async (env) => {
        await this.serving(env, async (first, ask) => {
          note("the first answer", first);
          note("a repeated query", await ask());
          change?.[1]();
          if (change) note(change[0], await ask());
        });
        note("a new process", await this.serving(env, (first) => first));
      });
      await this.inNewHome(async (env) => {
        note("the first answer, by assay call", await this.call(env));
        note("a new process, by assay call", await this.call(env));
      });
    }
    return times;
  }
}

const TARGETS: Partial<Record<string, number>> = {
  "the first answer": 2,
  "a new process": 0.7,
  "a repeated query": 0.2,
  "after an appended row": 0.5,
};

function figuresOf(subject: string, times: Map<string, number[]>, hasTargets = false): Figure[] {
  const theirs = times.get("DuckDB");
  times.delete("DuckDB");
  return [...times].map(([what, ours]) => {
    const measure = `${subject}: ${what}`;
    const target = hasTargets ? TARGETS[what.split(",")[0]] : undefined;
    return theirs
      ? timeRatio(measure, ours, theirs, "DuckDB", target)
      : {
          measure: `${measure}, s`,
          assay: `${median(ours).toFixed(2)} ms`,
          yardstick: "",
          value: median(ours) / 1000,
        };
  });
}

async function measureText(
  program: string,
  folder: string,
  name: keyof typeof FORMATS,
): Promise<Figure[]> {
  const format = FORMATS[name];
  const orders = new Orders(program, folder, join(folder, `orders.${format.ending}`));
  writeFileSync(orders.path, format.head);
  orders.growTo(FILE_BYTES, format);
  const append = (): void => {
    appendFileSync(orders.path, format.line(orders.more(1)[0]));
  };
  const times = await orders.rounds(["after an appended row", append], orders.path);
  const peak = (): Promise<number> =>
    orders.inNewHome((env) =>
      orders.serving(env, (_first, _ask, server) => server.peakMebibytes()),
    );
  const usual = await peak();
  orders.growTo(FILE_BYTES * 10, format);
  const large = await peak();
  rmSync(orders.path);
  return [
    ...figuresOf(`200 MB of ${name}`, times, true),
    {
      measure: `2 GB of ${name}: the server's peak memory`,
      assay: `${large.toFixed(1)} MiB`,
      yardstick: `a tenth: ${usual.toFixed(1)} MiB`,
      value: large / usual,
      target: 1.3,
    },
  ];
}

async function measureWorkbook(program: string, folder: string): Promise<Figure[]> {
  const orders = new Orders(program, folder, join(folder, "orders.xlsx"));
  writeFileSync(orders.path, workbookOf(orders.more(WORKBOOK_ROWS)));
  return figuresOf("A workbook of 200,000 rows", await orders.rounds(undefined));
}

async function measureFolder(program: string, folder: string): Promise<Figure[]> {
  const exports = join(folder, "data", "orders");
  mkdirSync(exports, { recursive: true });
  const orders = new Orders(program, folder, join(folder, "data"));
  let files = 0;
  const add = (): void => {
    const name = `export-${String(++files).padStart(4, "0")}.csv`;
    writeFileSync(join(exports, name), [COLUMNS, ...orders.more(100)].map(asCsv).join(""));
  };
  while (files < FOLDER_FILES) add();
  const times = await orders.rounds(["after a new file", add], join(exports, "*.csv"));
  return figuresOf("2,000 CSV files of 100 rows", times);
}

export const FILE_PARTS: Record<string, (program: string, folder: string) => Promise<Figure[]>> = {
  csv: (program, folder) => measureText(program, folder, "CSV"),
  "json-lines": (program, folder) => measureText(program, folder, "JSON Lines"),
  workbook: measureWorkbook,
  folder: measureFolder,
};
