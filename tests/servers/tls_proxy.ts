import { once } from "node:events";
import { readFileSync } from "node:fs";
import {
  Agent,
  type IncomingHttpHeaders,
  type IncomingMessage,
  request,
  type ServerResponse,
} from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import type { TLSSocket } from "node:tls";
import type { Identity } from "./certificates.ts";
import { HOST } from "./daemon.ts";

export interface TlsProxyOptions extends Identity {
  /** Such as `/clickhouse`. It is taken off the path, and a request without it gets a 404. */
  prefix?: string;
  /** Demands a client certificate that this authority signed. */
  clientAuthority?: string;
}

export interface SeenRequest {
  method: string;
  /** With the prefix and the query string. */
  path: string;
  headers: IncomingHttpHeaders;
  /** The name in the TLS hello (SNI). */
  serverName?: string;
  /** The common name in the client's certificate. */
  clientName?: string;
}

export interface TlsProxy {
  port: number;
  requests: SeenRequest[];
  close(): Promise<void>;
}

function describe({ method = "", url = "", headers, socket }: IncomingMessage): SeenRequest {
  const secured = socket as TLSSocket & { servername: string | false };
  return {
    method,
    path: url,
    headers,
    serverName: secured.servername || undefined,
    clientName: secured.getPeerCertificate().subject?.CN,
  };
}

function withoutPrefix(path: string, prefix: string): string | undefined {
  const rest = path.slice(prefix.length);
  if (!path.startsWith(prefix) || !/^($|[/?])/.test(rest)) return undefined;
  return rest.startsWith("/") ? rest : `/${rest}`;
}

function forward(
  incoming: IncomingMessage,
  outgoing: ServerResponse,
  port: number,
  path: string,
  agent: Agent,
): void {
  const upstream = request(
    { host: HOST, port, path, method: incoming.method, headers: incoming.headers, agent },
    (response) => {
      outgoing.writeHead(response.statusCode ?? 502, response.headers).flushHeaders();
      response.pipe(outgoing);
      // All that came before a break is passed on, as ClickHouse's error is at its very end.
      response.on("error", () =>
        outgoing.write((response.read() as Buffer | null) ?? "", () => outgoing.socket?.end()),
      );
    },
  );
  upstream.on("error", () => {
    if (!outgoing.headersSent) outgoing.writeHead(502).end("Bad Gateway\n");
  });
  outgoing.on("close", () => upstream.destroy());
  incoming.pipe(upstream);
}

/** HTTPS in front of a loopback HTTP port. It runs on this thread, so it is silent during a `spawnSync`. */
export async function startTlsProxy(
  upstreamPort: number,
  options: TlsProxyOptions,
): Promise<TlsProxy> {
  const { certificate, key, prefix = "", clientAuthority } = options;
  const requests: SeenRequest[] = [];
  const agent = new Agent();
  const tls = {
    cert: readFileSync(certificate),
    key: readFileSync(key),
    ...(clientAuthority && {
      ca: readFileSync(clientAuthority),
      requestCert: true,
      rejectUnauthorized: true,
    }),
  };
  const server = createServer(tls, (incoming, outgoing) => {
    const seen = describe(incoming);
    requests.push(seen);
    const path = withoutPrefix(seen.path, prefix);
    if (path === undefined) outgoing.writeHead(404).end("Not Found\n");
    else forward(incoming, outgoing, upstreamPort, path, agent);
  });
  await once(server.listen(0, HOST), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    requests,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      agent.destroy();
      await closed;
    },
  };
}
