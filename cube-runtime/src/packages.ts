import { Unavailable } from "./faults";

const standIns = new WeakSet<object>();

export const isStandIn = (value: unknown): boolean => standIns.has(value as object);

/**
 * What require gives for a package. A file may take names from it, and make objects of those, as a
 * cube.js does with its drivers. Any use of them fails.
 */
export function packageNamed(name: string): unknown {
  // assay has read .env already.
  if (/^dotenv(\/config)?$/.test(name)) return { config: () => ({}) };
  const refuse = (): never => {
    throw new Unavailable(`It uses the package ${name}, and only the project's own files are run.`);
  };
  const standIn = (hasMembers: boolean): object => {
    const made = new Proxy(Object.bind(null), {
      get: (_, key) => (hasMembers && typeof key === "string" ? standIn(false) : refuse()),
      construct: () => standIn(false),
      apply: refuse,
      has: refuse,
      ownKeys: refuse,
    });
    standIns.add(made);
    return made;
  };
  return standIn(true);
}
