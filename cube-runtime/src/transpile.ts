// Turns a file into the body of a function, and keeps each line where it is.
import {
  type AnyNode,
  type CallExpression,
  type ExportNamedDeclaration,
  type Identifier,
  type ImportDeclaration,
  type Literal,
  parse,
  type Pattern,
  type Property,
} from "acorn";
import { errorAt } from "./faults";

const DEFINING = /^(cube|view|context|view_group)$/;

/** The paths in a cube whose values may name members and cubes. A list's items add nothing. */
const DEFERRED = [
  /(sql|sqltable)$/,
  /^(extends|includes|excludes|views|viewgroups?|contextmembers)$/,
  /^(measures|dimensions)\.[^.]*\.(drillmember(s|references)|(add)?groupby|reduceby|key)$/,
  /^(measures|dimensions)\.[^.]*\.(timeshift\.timedimension|case\.switch|(filter|grain)\.\w+)$/,
  /^dimensions\.[^.]*\.links\./,
  /^preaggregations\.[^.]*\.(measure|dimension|segment|rollup)(s|references)$/,
  /^preaggregations\.[^.]*\.(timedimension(reference|s\.dimension)?|outputcolumntypes\.member)$/,
  /^preaggregations\.[^.]*\.indexes\.[^.]*\.columns$/,
  /^hierarchies\.[^.]*\.levels$/,
  /^(cubes|folders\.includes)\.joinpath$/,
  /^(accesspolicy|defaultfilters)\.(.*\.)?(member|values|if|unless)$/,
];

/** Where in a call of cube() or view() a node is. */
interface Within {
  path: string;
  /** Only then do the members' names hide the file's variables, as in Cube. */
  hasFixedName: boolean;
}

const isNode = (value: unknown): value is AnyNode =>
  typeof (value as AnyNode | null)?.type === "string";

const nameOf = (key: Identifier | Literal): string =>
  key.type === "Identifier" ? key.name : String(key.value);

function boundNames(pattern: Pattern | null): string[] {
  switch (pattern?.type) {
    case "Identifier":
      return [pattern.name];
    case "AssignmentPattern":
      return boundNames(pattern.left);
    case "RestElement":
      return boundNames(pattern.argument);
    case "ArrayPattern":
      return pattern.elements.flatMap(boundNames);
    case "ObjectPattern":
      return pattern.properties.flatMap((part) =>
        boundNames(part.type === "Property" ? part.value : part),
      );
    default:
      return [];
  }
}

class Transpiler {
  private readonly edits: { start: number; end: number; text: string }[] = [];

  constructor(
    private readonly source: string,
    private readonly isModel: boolean,
  ) {}

  result(): string {
    let text = "";
    let at = 0;
    for (const edit of this.edits.sort((a, b) => a.start - b.start)) {
      const lineEnds = this.source.slice(edit.start, edit.end).replace(/[^\n]/g, "");
      text += this.source.slice(at, edit.start) + edit.text + lineEnds;
      at = edit.end;
    }
    return text + this.source.slice(at);
  }

  visit(node: AnyNode, within?: Within): void {
    switch (node.type) {
      case "ImportDeclaration":
        return this.visitImport(node);
      case "ExportNamedDeclaration":
        return this.visitExport(node);
      case "ExportAllDeclaration": {
        const all = `require(${node.source.raw})`;
        const named = node.exported ? `{${JSON.stringify(nameOf(node.exported))}: ${all}}` : all;
        return this.replace(node, `addExport(${named});`);
      }
      case "ExportDefaultDeclaration":
        this.replace({ start: node.start, end: node.declaration.start }, "module.exports = ");
        this.visit(node.declaration as AnyNode);
        return this.insert(node.end, ";");
      case "ExpressionStatement":
        // Strict code may not use `with`.
        if (node.directive === "use strict") return this.replace(node, ";");
        break;
      case "CallExpression":
        if (this.isModel && node.callee.type === "Identifier" && DEFINING.test(node.callee.name))
          return this.visitDefinition(node);
        break;
      case "ObjectExpression":
        if (!within) break;
        this.insert(node.start, ` $assay.at(${node.loc?.start.line}, `);
        for (const part of node.properties) {
          if (part.type === "Property") this.visitProperty(part, within);
          else this.visit(part, within);
        }
        return this.insert(node.end, ")");
    }
    for (const child of Object.values(node).flat()) {
      if (isNode(child)) this.visit(child, within);
    }
  }

  private replace({ start, end }: { start: number; end: number }, text: string): void {
    this.edits.push({ start, end, text });
  }

  private insert(at: number, text: string): void {
    this.replace({ start: at, end: at }, text);
  }

  private visitImport(node: ImportDeclaration): void {
    const whole = `require(${node.source.raw})`;
    const bindings = node.specifiers.map((each) => {
      const part = each.type === "ImportSpecifier" ? nameOf(each.imported) : "default";
      const value = part === "default" ? whole : `${whole}[${JSON.stringify(part)}]`;
      return `const ${each.local.name} = ${value};`;
    });
    this.replace(node, bindings.join("") || `${whole};`);
  }

  private visitExport(node: ExportNamedDeclaration): void {
    const { declaration, source } = node;
    if (declaration) {
      const names =
        declaration.type === "VariableDeclaration"
          ? declaration.declarations.flatMap((each) => boundNames(each.id))
          : [declaration.id.name];
      this.replace({ start: node.start, end: declaration.start }, "");
      this.visit(declaration);
      return this.insert(node.end, `;addExport({${names.join()}});`);
    }
    const entries = node.specifiers.map((each) => {
      const local = nameOf(each.local);
      const value = source ? `require(${source.raw})[${JSON.stringify(local)}]` : local;
      return `${JSON.stringify(nameOf(each.exported))}: ${value}`;
    });
    this.replace(node, `addExport({${entries.join()}});`);
  }

  private visitDefinition({ arguments: given }: CallExpression): void {
    const [name] = given;
    const hasFixedName =
      name?.type === "Literal" || (name?.type === "TemplateLiteral" && name.quasis.length === 1);
    for (const each of given) this.visit(each, { path: "", hasFixedName });
  }

  private visitProperty(property: Property, within: Within): void {
    const { key, value } = property;
    const isNamed = !property.computed && (key.type === "Identifier" || key.type === "Literal");
    const step = isNamed ? nameOf(key).replace(/[_.]/g, "").toLowerCase() : "computed";
    const path = within.path ? `${within.path}.${step}` : step;
    const isDeferred =
      !property.method &&
      property.kind === "init" &&
      value.type !== "ObjectExpression" &&
      !/^((measures|dimensions|segments|joins)\.[^.]*$|(.*\.)?meta\.)/.test(path) &&
      DEFERRED.some((pattern) => pattern.test(path));
    if (!isDeferred) return this.visit(value, { ...within, path });
    if (property.shorthand && isNamed) this.insert(value.start, `${nameOf(key)}: `);
    this.insert(value.start, `$assay.defer(${within.hasFixedName}, ($s) => { with ($s) return (`);
    this.visit(value);
    this.insert(value.end, ") })");
  }
}

export function transpile(source: string, file: string, isModel: boolean): string {
  const text = source.replace(/^\uFEFF/, "").replace(/^#!/, "//");
  const transpiler = new Transpiler(text, isModel);
  try {
    transpiler.visit(
      parse(text, {
        ecmaVersion: "latest",
        allowImportExportEverywhere: true,
        allowReturnOutsideFunction: true,
        locations: true,
      }),
    );
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const [, cause, line] = /^(.*) \((\d+):\d+\)$/s.exec(error.message) ?? [];
    throw errorAt(file, Number(line ?? 1), `It is not valid JavaScript: ${cause}.`);
  }
  return transpiler.result();
}

/** A function's parameters. Nothing for one whose source cannot be had, as a bound one's. */
export function parametersOf(given: unknown): Pattern[] | undefined {
  const source = String(given);
  // A method's source is no expression by itself.
  for (const text of [`(${source})`, `({${source}})`]) {
    try {
      const [statement] = parse(text, { ecmaVersion: "latest" }).body;
      let node = statement?.type === "ExpressionStatement" ? statement.expression : undefined;
      if (node?.type === "ObjectExpression") node = (node.properties[0] as Property).value;
      if (node && "params" in node) return node.params;
    } catch {
      continue;
    }
  }
  return undefined;
}
