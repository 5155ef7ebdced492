import { once } from "node:events";
import net from "node:net";
import type { TestContext } from "node:test";

/** `make stress` asks for the long form. */
export const IS_FULL = process.env.ASSAY_STRESS === "full";

/** The same numbers, from 0 to 1, for the same seed. */
export function seeded(seed: number) {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** Stands before a loopback port, and passes bytes on, holds them back, or cuts connections. */
export async function faultyProxy(t: TestContext, port: number) {
  const sockets = new Set<net.Socket>();
  const proxy = {
    port: 0,
    isHanging: false,
    cutAfterBytes: Infinity,
    cutAll: () => sockets.forEach((socket) => socket.resetAndDestroy()),
  };
  const server = net.createServer((client) => {
    const upstream = net.connect(port, "127.0.0.1");
    let answered = 0;
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(from);
      from
        .on("error", () => undefined)
        .on("close", () => {
          sockets.delete(from);
          to.destroy();
        });
      from.on("data", (bytes) => {
        if (from === upstream && (answered += bytes.length) > proxy.cutAfterBytes) client.end();
        else if (!proxy.isHanging) to.write(bytes);
      });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    server.close();
    sockets.forEach((socket) => socket.destroy());
  });
  return Object.assign(proxy, { port: (server.address() as net.AddressInfo).port });
}
