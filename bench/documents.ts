import { timeCall } from "./calls.js";
import { type Figure, median } from "./figures.js";
import { initialize, type LineProcess } from "./line_process.js";

const DOCUMENTS = 5000;
const PASSAGES_EACH = 20;
const WORDS_EACH = 120;
const VOCABULARY = 50_000;
const AUDIENCES = 20;
const QUESTIONS = 300;

let seed = 7;
const random = (): number => (seed = (seed * 48271) % 2147483647) / 2147483647;

/** Drawn by Zipf's law, so that the commonest words are in nearly every passage. */
function word(): string {
  let text = "";
  for (let rank = Math.floor(VOCABULARY ** random()) + 100; rank > 0; rank = Math.floor(rank / 70))
    text += "bdfgklmnprstvz"[rank % 14] + "aeiou"[Math.floor((rank % 70) / 14)];
  return text;
}

const words = (count: number): string => Array.from({ length: count }, word).join(" ");

interface Found {
  hits: unknown[];
  documents: { chunks: number }[];
  next_page_token: string | null;
}

export async function measureDocuments(server: LineProcess): Promise<Figure[]> {
  await initialize(server);
  const ingest = (n: number): Promise<unknown> => {
    const body = Array.from(
      { length: PASSAGES_EACH },
      () => `## ${words(3)}\n\n${words(WORDS_EACH)}.`,
    ).join("\n\n");
    return timeCall(server, "brain_ingest", {
      source: "bench",
      uri: String(n),
      title: words(4),
      body,
      roles: [`team${String(n % AUDIENCES)}`],
    });
  };
  for (let n = 0; n < AUDIENCES; n++)
    await timeCall(server, "brain_grant", { role: `team${String(n)}`, principal: "local" });
  for (let n = 0; n < DOCUMENTS; n++) await ingest(n);

  const search = async (): Promise<number> => {
    const { reply, milliseconds } = await timeCall<Found>(server, "ask_brain", { query: words(5) });
    if (reply.hits.length === 0) throw new Error("A search found nothing.");
    return milliseconds;
  };
  const first = await search();
  let passages = 0;
  for (let page_token: string | null = ""; page_token !== null;) {
    const reply: Found = (await timeCall<Found>(server, "brain_browse", { page_token })).reply;
    passages += reply.documents.reduce((sum, { chunks }) => sum + chunks, 0);
    page_token = reply.next_page_token;
  }
  if (passages < DOCUMENTS * PASSAGES_EACH)
    throw new Error(`There are only ${String(passages)} passages.`);

  const times: number[] = [];
  const afterChange: number[] = [];
  for (let n = 0; n < QUESTIONS; n++) times.push(await search());
  for (let n = 0; n < AUDIENCES; n++) afterChange.push(await ingest(n).then(search));
  const mebibytes = server.residentMebibytes();
  await server.close();
  const figure = (measure: string, value: number, unit: string, target?: number): Figure => ({
    measure: `100,000 passages: ${measure}, ${unit}`,
    assay: `${value.toFixed(2)} ${unit}`,
    yardstick: "",
    value,
    target,
  });
  return [
    figure("a search", median(times), "ms", 20),
    figure("a search after a document has changed", median(afterChange), "ms"),
    figure("a process's first search", first, "ms"),
    figure("resident memory", mebibytes, "MiB"),
  ];
}
