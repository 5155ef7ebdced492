import { createHash } from "node:crypto";
import { HOST, PASSWORD } from "./daemon.ts";

export interface User {
  /** The user's profile, such as `{ readonly: 2 }`. */
  settings?: Record<string, string | number>;
  /** Statements such as `GRANT SELECT ON shop.*`. Without them the user has all rights. */
  grants?: string[];
  /** Row policies: a condition for each `database.table`. */
  filters?: Record<string, string>;
}

const USERS: Record<string, User> = {
  default: {},
  admin: {},
  reader: { settings: { readonly: 1 } },
  narrow: { settings: { readonly: 1 }, grants: ["GRANT SELECT ON shop.*"] },
};

const EVERY_PROFILE = {
  // As on a full server, `1 + 1` alone is no statement.
  implicit_select: 0,
  // A dead shard fails at once.
  connections_with_failover_max_tries: 1,
  connect_timeout_with_failover_ms: 500,
};

export function passwordOf(user: string): string {
  return user === "default" ? "" : PASSWORD;
}

function element(name: string, ...children: string[]): string {
  return `<${name}>${children.join("")}</${name}>`;
}

function leaf(name: string, value: string | number): string {
  return element(name, String(value).replaceAll("&", "&amp;").replaceAll("<", "&lt;"));
}

function profileElement([name, { settings }]: [string, User]): string {
  return element(
    name,
    ...Object.entries({ ...EVERY_PROFILE, ...settings }).map(([key, value]) => leaf(key, value)),
  );
}

function grantsElement(grants: string[]): string {
  return element("grants", ...grants.map((grant) => leaf("query", grant)));
}

function filtersElement(filters: Record<string, string>): string {
  const each = Object.entries(filters).map(([name, condition]) => {
    const [database, table] = name.split(".");
    return element(database, element(table, leaf("filter", condition)));
  });
  return element("databases", ...each);
}

function userElement([name, { grants, filters }]: [string, User]): string {
  const password = passwordOf(name);
  return element(
    name,
    password
      ? leaf("password_sha256_hex", createHash("sha256").update(password).digest("hex"))
      : leaf("password", ""),
    leaf("profile", name),
    grants ? grantsElement(grants) : leaf("access_management", 1),
    filters ? filtersElement(filters) : "",
  );
}

export function usersXml(
  more: Record<string, User> = {},
  roles: Record<string, string[]> = {},
): string {
  const users = Object.entries({ ...USERS, ...more });
  return element(
    "clickhouse",
    element("profiles", ...users.map(profileElement)),
    element(
      "roles",
      ...Object.entries(roles).map(([name, grants]) => element(name, grantsElement(grants))),
    ),
    element("users", ...users.map(userElement)),
  );
}

/** Executable functions from a String to a UInt8: a shell command for each name. */
export function functionsXml(commands: Record<string, string> = {}): string {
  const each = Object.entries(commands).map(([name, command]) =>
    element(
      "function",
      ...Object.entries({
        type: "executable",
        name,
        return_type: "UInt8",
        format: "TabSeparated",
        command,
        execute_direct: 0,
      }).map(([key, value]) => leaf(key, value)),
      element("argument", leaf("type", "String")),
    ),
  );
  return element("functions", ...each);
}

export function serverXml(usersFile: string, shardPorts: number[], queryLog: boolean): string {
  const shards = shardPorts.map((port) =>
    element("shard", element("replica", leaf("host", HOST), leaf("port", port))),
  );
  return element(
    "clickhouse",
    leaf("users_config", usersFile),
    leaf("user_defined_executable_functions_config", "functions.xml"),
    shards.length > 0 ? element("remote_servers", element("pair", ...shards)) : "",
    queryLog ? element("query_log", leaf("database", "system"), leaf("table", "query_log")) : "",
  );
}
