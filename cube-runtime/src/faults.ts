import type { Fault } from "./protocol";

/** The project's code wants something that it cannot have here. */
export class Unavailable extends Error {
  static pending: Unavailable | undefined;

  constructor(message: string) {
    super(message);
    Unavailable.pending ??= this;
  }
}

/**
 * Throws the first Unavailable since the last call. Code that catches one would go on to another
 * result than it has in Cube.
 */
export function checkAvailable(): void {
  const { pending } = Unavailable;
  Unavailable.pending = undefined;
  if (pending) throw pending;
}

/** Runs `work`, which cannot hide an Unavailable by catching it. */
export function strictly<T>(work: () => T): T {
  try {
    return work();
  } finally {
    checkAvailable();
  }
}

/** Says what was thrown, at the innermost line of the project's that led to it. */
export function faultOf(thrown: unknown, file: string): Fault {
  if (!(thrown instanceof Error)) {
    const message = typeof thrown === "object" ? JSON.stringify(thrown) : String(thrown);
    return { file, line: 1, message };
  }
  const frame = /@(\/.*):(\d+):\d+$/m.exec(thrown.stack ?? "");
  return { file: frame?.[1] ?? file, line: Number(frame?.[2] ?? 1), message: thrown.message };
}

/** An error whose stack is one line of a file. */
export function errorAt(file: string, line: number, message: string): Error {
  return Object.assign(new Error(message), { stack: `@${file}:${line}:1` });
}
