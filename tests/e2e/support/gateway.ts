// A gateway before a real ClickHouse server, which may change what passes through it.
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo, Socket } from "node:net";
import type { TestContext } from "node:test";

interface Exchange {
  sql: string;
  settings: URLSearchParams;
  socket: Socket;
  /** Sends it to the server, and gives the whole answer. The server never learns that the client has left. */
  forward(sql?: string): Promise<Answer>;
}
interface Answer {
  status: number;
  headers: object;
  body: Buffer;
}
export type Answerer = (exchange: Exchange) => Promise<Answer>;
const OWN_HEADERS = { "x-clickhouse-query-id": "1" };

/** Gives the URL of `user` through it. */
export async function startGateway(
  t: TestContext,
  shop: { port: number; url(user: string): string },
  answer: Answerer,
  user: string,
) {
  const server = http.createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    const forward = async (sql?: string) => {
      const headers = { authorization: request.headers.authorization };
      const sent = http.request({
        host: "127.0.0.1",
        port: shop.port,
        method: "POST",
        path: request.url,
        headers,
        agent: false,
      });
      const [reply] = (await once(sent.end(sql ?? body), "response")) as [http.IncomingMessage];
      return {
        status: reply.statusCode ?? 0,
        headers: OWN_HEADERS,
        body: Buffer.concat(await reply.toArray()),
      };
    };
    const settings = new URLSearchParams(request.url?.split("?")[1]);
    const given = await answer({
      sql: String(body),
      settings,
      socket: request.socket,
      forward,
    }).catch(() => undefined);
    if (given) response.writeHead(given.status, given.headers as any).end(given.body);
    else response.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => (server.closeAllConnections(), server.close()));
  return shop.url(user).replace(`:${shop.port}`, `:${(server.address() as AddressInfo).port}`);
}
