// Stands before ClickHouse's native port. `clickhouse local` answers a first byte that it does not
// know, such as a TLS hello's, and then aborts, where a full server carries on. This gives the same
// answer in its place, and passes the rest through.
//
// It is a worker thread, to answer while a test blocks, and JavaScript, to need no loader there.
import { connect, createServer } from "node:net";
import { parentPort, workerData } from "node:worker_threads";

/** @type {{ host: string, port: number, serverPort: number }} */
const { host, port, serverPort } = workerData;

// A native Hello, and HTTP's GET and POST, which get a note on the right port.
const UNDERSTOOD = Buffer.from("\0GP");
const EXCEPTION_PACKET = 2;
const UNEXPECTED_PACKET_FROM_CLIENT = [101, 0, 0, 0];

/** @param {number} firstByte */
function refusal(firstByte) {
  const texts = [
    "DB::Exception",
    `DB::Exception: Unexpected packet from client (expected Hello, got ${firstByte})`,
    "",
  ];
  const strings = texts.flatMap((text) => [text.length, ...Buffer.from(text)]);
  return Buffer.from([EXCEPTION_PACKET, ...UNEXPECTED_PACKET_FROM_CLIENT, ...strings, 0]);
}

createServer((client) => {
  client.on("error", () => client.destroy());
  client.once("data", (first) => {
    if (!UNDERSTOOD.includes(first[0])) {
      client.end(refusal(first[0]));
      return;
    }
    const server = connect(serverPort, host);
    server.on("error", () => client.end());
    client.on("close", () => server.destroy());
    server.write(first);
    client.pipe(server).pipe(client);
  });
}).listen(port, host, () => parentPort?.postMessage("listening"));
