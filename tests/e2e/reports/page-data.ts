import fs from "node:fs";

/** The data that a report's file holds beside its HTML. */
export function dataOf({ path }: { path: string }) {
  const data = /id="report-data"[^>]*>(.*?)<\/script>/s.exec(fs.readFileSync(path, "utf8"));
  return JSON.parse(data?.[1] ?? "");
}

/** The texts of the cells of a report's tables, row by row. */
export function rowsOf({ path }: { path: string }) {
  const [body] = fs.readFileSync(path, "utf8").split('<script id="report-data"');
  return [...body.matchAll(/<tr>(.*?)<\/tr>/g)].map(([, row]) =>
    [...row.matchAll(/<t[dh][^>]*>(.*?)<\/t[dh]>/g)].map(([, cell]) => cell.replace(/<.*?>/g, "")),
  );
}
