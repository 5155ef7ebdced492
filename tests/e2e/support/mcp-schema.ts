import fs from "node:fs";
import path from "node:path";
import Ajv from "ajv";
import Ajv2020 from "ajv/dist/2020.js";
import addFormats from "ajv-formats";

export const REFERENCE_DATA = process.env.ASSAY_REFERENCE_DATA;

// The unions (ServerResult and the like) admit nearly anything, so each method gets its own definition.
export const RESULTS = {
  initialize: "InitializeResult",
  ping: "EmptyResult",
  "server/discover": "DiscoverResult",
  "subscriptions/listen": "SubscriptionsListenResult",
  "tools/list": "ListToolsResult",
  "tools/call": "CallToolResult",
  "prompts/list": "ListPromptsResult",
  "prompts/get": "GetPromptResult",
  "resources/list": "ListResourcesResult",
  "resources/templates/list": "ListResourceTemplatesResult",
  "resources/read": "ReadResourceResult",
  "completion/complete": "CompleteResult",
};
const NOTIFICATIONS = {
  "notifications/progress": "ProgressNotification",
  "notifications/subscriptions/acknowledged": "SubscriptionsAcknowledgedNotification",
};
const ERRORS = {
  "-32700": "ParseError",
  "-32600": "InvalidRequestError",
  "-32601": "MethodNotFoundError",
  "-32602": "InvalidParamsError",
};

/** The published JSON Schema of one protocol revision. */
export class McpSchema {
  private readonly ajv;
  private readonly section: string;
  private readonly definitions: object;

  constructor(revision: string) {
    const file = path.join(REFERENCE_DATA, "mcp-schema", `${revision}.json`);
    const schema = JSON.parse(fs.readFileSync(file, "utf8"));
    this.section = schema.$defs ? "$defs" : "definitions";
    this.definitions = schema[this.section];
    this.ajv = new (schema.$defs ? Ajv2020 : Ajv)({ strict: false, allErrors: true });
    addFormats(this.ajv).addSchema(schema, "mcp");
  }

  /** What is wrong with a message from the server, given all that the client sent. */
  faults(message: any, sent: any[]): string[] {
    if (Array.isArray(message)) {
      return [
        ...this.check("JSONRPCBatchResponse", message),
        ...message.flatMap((part) => this.faults(part, sent)),
      ];
    }
    if (message.method) {
      return [
        ...this.check("JSONRPCNotification", message),
        ...this.check(NOTIFICATIONS[message.method], message),
      ];
    }
    if (message.error) return this.errorFaults(message);
    const { method } = sent.flat().find((request) => request.id === message.id);
    return [
      ...this.check(
        this.has("JSONRPCResultResponse") ? "JSONRPCResultResponse" : "JSONRPCResponse",
        message,
      ),
      ...this.check(RESULTS[method], message.result),
    ];
  }

  check(definition: string, value: unknown): string[] {
    const validate = this.ajv.getSchema(`mcp#/${this.section}/${definition}`);
    if (!validate) return [`There is no definition ${definition}.`];
    if (validate(value)) return [];
    return validate.errors.map((error) => `${definition}${error.instancePath} ${error.message}`);
  }

  private errorFaults(message: any) {
    const specific = ERRORS[message.error.code];
    return [
      ...this.check(this.has("JSONRPCError") ? "JSONRPCError" : "JSONRPCErrorResponse", message),
      ...(this.has(specific) ? this.check(specific, message.error) : []),
      ...(message.error.code === -32022
        ? this.check("UnsupportedProtocolVersionError", message)
        : []),
    ];
  }

  private has(definition: string) {
    return definition in this.definitions;
  }
}
