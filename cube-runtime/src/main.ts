// assay-script-runner calls `answer` once, and sends on what it gives to `reply`.
import { Caller } from "./caller";
import { runConfiguration } from "./configuration";
import { faultOf } from "./faults";
import { clock, installGlobals } from "./host";
import { runScripts } from "./models";
import { needs } from "./modules";
import type { Request } from "./protocol";
import { renderTemplates } from "./templates";

declare function reply(text: string): void;

async function perform(request: Request, minijinja: ArrayBuffer): Promise<object> {
  if (request.task !== "models") {
    return runConfiguration(request).catch((error) => ({ fault: faultOf(error, request.path) }));
  }
  const caller = new Caller(request.securityContext, request.isOutline);
  const outcomes = [
    ...renderTemplates(request, caller, minijinja),
    ...(await runScripts(request, caller)),
  ];
  return { outcomes, reads: [...caller.reads], rawReads: [...caller.rawReads] };
}

async function answer(text: string, minijinja: ArrayBuffer): Promise<void> {
  const request = JSON.parse(text) as Request;
  installGlobals(request);
  const result = await perform(request, minijinja);
  reply(JSON.stringify({ ...result, needs: [...needs], readsClock: clock.wasRead }));
}

Object.assign(globalThis, { answer });
