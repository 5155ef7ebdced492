// Renders Jinja with MiniJinja, which is Cube's engine too.
import "./text_codecs";
import { Environment, initSync } from "minijinja-js/dist/web/minijinja_js.js";
import type { Caller } from "./caller";
import { checkAvailable, errorAt, faultOf, Unavailable } from "./faults";
import { variable } from "./host";
import type { Json, ModelsRequest, Outcome, Template } from "./protocol";

const TAG = /\{[{%][^]*?[%}]\}/g;
const CONTEXT_KEY = /^\.(?:securityContext|security_context|authInfo)(?:\.(\w+)|\[(['"])(.*?)\2\])/;
/** Text that cannot change the form of the YAML around it. */
const HARMLESS = /^[\p{L}\p{N}_@.+ -]*$/u;

const textsIn = (value: Json | undefined): string[] => {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
};

class Renderer {
  private readonly environment = new Environment();
  /** The keys of the security context that the templates name. */
  private readonly keys = new Set<string>();

  constructor(
    private readonly request: ModelsRequest,
    private readonly caller: Caller,
  ) {
    // What Python would define must not pass for empty.
    if (request.pythonNames) this.environment.undefinedBehavior = "strict";
    // An exception cannot pass through WebAssembly. render() asks for it afterwards.
    this.environment.addGlobal("env_var", (name: string, fallback?: string) => {
      try {
        const value = variable(request, name) ?? fallback;
        if (value === undefined) throw new Unavailable(`The variable ${name} is not set.`);
        return value;
      } catch {
        return "";
      }
    });
    for (const template of request.templates) this.add(template);
  }

  render(template: Template): string {
    this.refusePython(template, new Set());
    const { context } = this.caller;
    const COMPILE_CONTEXT = { securityContext: context, security_context: context };
    let text: string;
    try {
      // As in Cube, each value is written as JSON. That goes by how the name ends.
      const name = `${template.name}.json`;
      text = this.environment.renderNamedStr(name, this.source(template), { COMPILE_CONTEXT });
    } catch (error) {
      const [first = ""] = faultOf(error, "").message.split("\n");
      const [, cause = first, name, line] = /^(.*?) \(in (.*):(\d+)\)/.exec(first) ?? [];
      const at = this.request.templates.find((each) => each.name === name) ?? template;
      throw errorAt(at.path, Number(line ?? 1), `Its Jinja does not render: ${cause}.`);
    } finally {
      checkAvailable();
    }
    this.refuseSplicing(text);
    return text;
  }

  private source(template: Template): string {
    return this.request.files[template.path] ?? "";
  }

  private add(template: Template): void {
    const source = this.source(template);
    for (const rest of source.split("COMPILE_CONTEXT").slice(1)) {
      const [, word, , quoted] = CONTEXT_KEY.exec(rest) ?? [];
      this.keys.add(word ?? quoted ?? "*");
    }
    for (const key of this.keys) this.caller.noteRawRead(key);
    try {
      const asJson = `{% autoescape "json" %}${source.replace(/\r?\n$/, "")}{% endautoescape %}`;
      this.environment.addTemplate(template.name, asJson);
    } catch {
      // Its fault is told when it is rendered itself.
    }
  }

  private refusePython(template: Template, seen: Set<Template>): void {
    seen.add(template);
    const source = this.source(template);
    for (const { 0: tag, index } of source.matchAll(TAG)) {
      const words: string[] = tag.replace(/(['"]).*?\1|\.\w+/g, " ").match(/\w+/g) ?? [];
      const name = this.request.pythonNames?.find((each) => words.includes(each));
      if (name !== undefined) {
        const line = source.slice(0, index).split("\n").length;
        const message = `It uses ${name} from globals.py, and assay runs no Python.`;
        throw errorAt(template.path, line, message);
      }
      for (const other of this.request.templates) {
        if (!seen.has(other) && tag.includes(other.name)) this.refusePython(other, seen);
      }
    }
  }

  private refuseSplicing(rendered: string): void {
    const text = rendered.toLowerCase();
    const isUnfit = (value: string): boolean =>
      !HARMLESS.test(value) && text.includes(value.trim().toLowerCase());
    for (const [key, value] of Object.entries(this.caller.context)) {
      if ((this.keys.has(key) || this.keys.has("*")) && textsIn(value).some(isUnfit))
        throw new Error(`It writes the caller's ${key} into YAML, and that is not plain text.`);
    }
  }
}

export function renderTemplates(
  request: ModelsRequest,
  caller: Caller,
  minijinja: ArrayBuffer,
): Outcome[] {
  if (request.templates.length === 0) return [];
  initSync({ module: minijinja });
  const renderer = new Renderer(request, caller);
  return request.templates.map((template) => {
    const { path } = template;
    try {
      return { path, rendered: renderer.render(template) };
    } catch (error) {
      return { path, fault: faultOf(error, path) };
    }
  });
}
