// The little of Node that a project's code gets: variables, a clock, and a console that is silent.
import { Unavailable } from "./faults";
import type { Request } from "./protocol";

export const clock = { wasRead: false };

export function variable(request: Request, name: string): string | undefined {
  if (Object.hasOwn(request.variables, name)) return request.variables[name];
  if (!request.withheld.includes(name)) return undefined;
  throw new Unavailable(
    `It reads the variable ${name}, which the operator has not named in ASSAY_CUBE_VARIABLES.`,
  );
}

function stoppedDate(now: number): DateConstructor {
  const read = (): number => {
    clock.wasRead = true;
    return now;
  };
  return new Proxy(Date, {
    construct: (real, given, kind) =>
      Reflect.construct(real, given.length > 0 ? given : [read()], kind),
    apply: (real) => new real(read()).toString(),
    get: (real, key) => (key === "now" ? read : Reflect.get(real, key)),
  });
}

export function installGlobals(request: Request): void {
  const env = new Proxy(
    { ...request.variables },
    { get: (given, key) => Reflect.get(given, key) ?? variable(request, String(key)) },
  );
  Object.assign(globalThis, {
    Date: stoppedDate(request.now),
    console: new Proxy({}, { get: () => () => undefined }),
    global: globalThis,
    process: { env },
  });
  for (const name of ["fetch", "setTimeout", "setInterval"]) {
    Reflect.set(globalThis, name, () => {
      throw new Unavailable(`It calls ${name}, and scripts have no network and no timers here.`);
    });
  }
}
