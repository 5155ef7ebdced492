// Runs a model's JavaScript files.
import type { Caller } from "./caller";
import { type Definition, Definitions } from "./definitions";
import { checkAvailable, faultOf, strictly } from "./faults";
import { Modules } from "./modules";
import type { ModelsRequest, Outcome } from "./protocol";

interface Declared {
  kind: "cubes" | "views";
  name: string;
  definition: Definition;
  file: string;
}

export async function runScripts(request: ModelsRequest, caller: Caller): Promise<Outcome[]> {
  const definitions = new Definitions(caller);
  const declared: Declared[] = [];
  const waiting: { file: string; work: () => unknown }[] = [];
  const faults: Outcome[] = [];
  // What a file declared before it failed may be incomplete.
  const failed = new Set<string>();
  // The file that is being run. A helper in another may call cube() for it.
  let file = "";

  const declare = (kind: Declared["kind"]) => (name: unknown, definition?: Definition) => {
    if (definition === undefined) return name;
    declared.push({ kind, name: String(name), definition, file });
    definitions.byName.set(String(name), definition);
    return undefined;
  };
  const modules = new Modules(request, {
    folders: request.folders,
    outerScope: definitions.outerScope,
    namesFor: (own) => ({
      cube: declare("cubes"),
      view: declare("views"),
      // These two only arrange Cube's own pages.
      context: () => undefined,
      view_group: (name: string) => name,
      asyncModule: (work: () => unknown) => waiting.push({ file, work }),
      COMPILE_CONTEXT: caller.compileContext(),
      $assay: {
        defer: definitions.defer.bind(definitions),
        at(line: number, object: object) {
          definitions.places.set(object, { $file: own, $line: line });
          return object;
        },
      },
    }),
  });

  for (const path of request.scripts) waiting.push({ file: path, work: () => modules.load(path) });
  for (const next of waiting) {
    file = next.file;
    try {
      // What a file exports is not waited for.
      const result = strictly(next.work);
      if (result instanceof Promise) await result.finally(checkAvailable);
    } catch (error) {
      faults.push({ path: file, fault: faultOf(error, file) });
      failed.add(file);
    }
  }

  const outcomes = declared
    .filter((each) => !failed.has(each.file))
    .map(({ kind, name, definition, file: path }): Outcome => {
      try {
        return { path, [kind]: [strictly(() => definitions.tree(name, definition))] };
      } catch (error) {
        return { path, fault: faultOf(error, path) };
      }
    });
  return [...outcomes, ...faults];
}
