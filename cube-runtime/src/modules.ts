// require and import among a project's files.
import { Unavailable } from "./faults";
import { packageNamed } from "./packages";
import type { Request } from "./protocol";
import { transpile } from "./transpile";

/** The runner's own: as eval, but errors name `file`. */
declare function evaluateScript(source: string, file: string): unknown;

/** The files that assay must send before it asks again. */
export const needs = new Set<string>();

const folderOf = (path: string): string => path.slice(0, path.lastIndexOf("/"));

function joined(folder: string, name: string): string {
  const parts: string[] = [];
  for (const part of (name.startsWith("/") ? name : `${folder}/${name}`).split("/")) {
    if (part === "..") parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  return `/${parts.join("/")}`;
}

export interface Surroundings {
  folders?: string[];
  /** Further names that the code of a file sees. */
  namesFor?: (file: string) => Record<string, unknown>;
  /** Is asked for the names that a file does not declare. */
  outerScope?: object;
}

export class Modules {
  private readonly loaded = new Map<string, { exports: unknown; failure?: unknown }>();

  constructor(
    private readonly request: Request,
    private readonly surroundings: Surroundings = {},
  ) {}

  /** Runs a file, unless it has run, and returns what it exports. */
  load(file: string): unknown {
    let module = this.loaded.get(file);
    if (!module) {
      this.loaded.set(file, (module = { exports: {} }));
      try {
        this.run(file, module);
      } catch (error) {
        module.failure = error;
      }
    }
    if (!("failure" in module)) return module.exports;
    if (module.failure instanceof Unavailable) Unavailable.pending ??= module.failure;
    throw module.failure;
  }

  private run(file: string, module: { exports: unknown }): void {
    const source = this.request.files[file] ?? "";
    if (file.endsWith(".json")) {
      module.exports = JSON.parse(source);
      return;
    }
    const names = {
      module,
      exports: module.exports,
      require: (name: string) => this.require(String(name), file),
      addExport: (more: object) => Object.assign(module.exports as object, more),
      setExport: (whole: unknown) => (module.exports = whole),
      __dirname: folderOf(file),
      __filename: file,
      ...this.surroundings.namesFor?.(file),
    };
    const start = `(function ($outer, ${Object.keys(names).join()}) { with ($outer) (function () {`;
    const code = transpile(source, file, this.request.task === "models");
    const body = evaluateScript(`${start}${code}\n})() })`, file);
    const outer = this.surroundings.outerScope ?? Object.create(null);
    (body as (...given: unknown[]) => void)(outer, ...Object.values(names));
  }

  private require(name: string, from: string): unknown {
    const { files } = this.request;
    const isPath = /^\.{0,2}(\/|$)/.test(name);
    const choices = [folderOf(from), ...(this.surroundings.folders ?? [])]
      .map((folder) => joined(folder, name))
      .flatMap((path) =>
        /\.([cm]?js|json)$/.test(path) ? path : [`${path}.js`, `${path}.json`, `${path}/index.js`],
      );
    for (const path of choices) {
      if (typeof files[path] === "string") return this.load(path);
      if (files[path] === null || !isPath) continue;
      for (const each of choices) if (!(each in files)) needs.add(each);
      throw new Unavailable(`It requires ${name}, which has not been read.`);
    }
    if (!isPath) return packageNamed(name);
    throw new Error(`It requires ${name}, which is no JavaScript or JSON file of the project.`);
  }
}
