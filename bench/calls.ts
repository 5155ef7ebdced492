import { median } from "./figures.js";
import { type LineProcess, request, resultOf } from "./line_process.js";

export interface Timed<Reply> {
  milliseconds: number;
  reply: Reply;
}

/** Throws when the tool fails. */
export async function timeCall<Reply>(
  server: LineProcess,
  name: string,
  args: object,
): Promise<Timed<Reply>> {
  const line = request("tools/call", { name, arguments: args });
  const begun = performance.now();
  const answer = await server.ask(line);
  const milliseconds = performance.now() - begun;
  const { structuredContent } = resultOf(answer) as { structuredContent?: Reply };
  if (!structuredContent) throw new Error(`${name} failed: ${answer.toString().slice(0, 500)}`);
  return { milliseconds, reply: structuredContent };
}

export async function medianOf(
  rounds: number,
  measure: (round: number) => Promise<number>,
): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < rounds; round++) times.push(await measure(round));
  return median(times);
}
