/** Such as r_8d0bf08efadb608b or chart_1, alone or within a text. Its prefix is its kind. */
const PREFIXED_ID = /\b([a-z]+_)(?:[0-9a-f]{12,16}|(?<=chart_)\d+)\b/g;
/** Such as a proposal's 1 or a scan's 9b2e41d7. Its field, which ends in _id, is its kind. */
const BARE_ID = /"(\w+_id)": ?(\d+|"[0-9a-f]{8}")/g;
const TRANSACTION = /0x[0-9a-f]{64}/g;
const INSTANT = /\d{4}-\d\d-\d\dT[\d:]{8}Z/g;

/** Replaces each id in an example with the newest real one of its kind. */
export class Ids {
  private readonly newest = new Map<string, string>();
  private readonly seen = new Set<string>();

  constructor(private readonly transaction: string) {}

  learn(reply: string) {
    for (const [id, kind] of reply.matchAll(PREFIXED_ID)) this.add(kind, id);
    for (const [id, kind] of reply.matchAll(BARE_ID)) this.add(kind, id.replace(" ", ""));
  }

  /** A hash becomes the chain's transaction, and an instant the present: a new store has no past. */
  fillIn(example: object): Record<string, unknown> {
    const real = (id: string, kind: string) => this.newest.get(kind) ?? id;
    return JSON.parse(
      JSON.stringify(example)
        .replace(PREFIXED_ID, real)
        .replace(BARE_ID, real)
        .replace(TRANSACTION, this.transaction)
        .replace(INSTANT, new Date().toISOString()),
    );
  }

  private add(kind: string, id: string) {
    if (!this.seen.has(id)) this.newest.set(kind, id);
    this.seen.add(id);
  }
}
