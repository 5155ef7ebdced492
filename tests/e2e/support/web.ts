import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { TestContext } from "node:test";

/** An HTTP server on loopback, for the length of a test. Returns its host and port. */
export async function serveHttp(
  t: TestContext,
  answer: (request: http.IncomingMessage, response: http.ServerResponse, body: string) => unknown,
) {
  const server = http.createServer(async (request, response) =>
    answer(request, response, await text(request)),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    server.closeAllConnections();
    server.close();
  });
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}
