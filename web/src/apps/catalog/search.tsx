import { useState } from "react";
import { useTool } from "../../shell/host";
import { Await, Badge, Typed } from "../../shell/parts";

export interface Hit {
  name: string;
  kind: string;
  table: string | null;
  source: string | null;
  description: string;
  module: string;
  tier: string;
  owner: string;
  column_count: number;
  test_count: number;
}

export interface Found {
  hits: Hit[];
  facets: Record<string, { value: string; count: number }[]>;
  total: number;
  next_page_token: string | null;
  warnings: string[];
}

export const WITH_ROWS = ["model", "table", "seed", "snapshot", "source"];

/** For an app that starts from one thing in the catalog. */
export function Picker({
  label,
  kinds,
  start,
  onPick,
}: {
  label: string;
  kinds: string[];
  start?: string;
  onPick: (hit: Hit) => void;
}) {
  const [query, setQuery] = useState(start ?? "");
  const pending = useTool<Found>("catalog_search_tool", { query, entity_types: kinds, limit: 12 });
  return (
    <div className="picker">
      <Typed label={label} value={query} onChange={setQuery} />
      <Await pending={pending}>
        {({ hits }) => (
          <div className="hits">
            {hits.length === 0 && <p className="message">Nothing matches.</p>}
            {hits.map((hit) => (
              <button key={hit.kind + hit.name} onClick={() => onPick(hit)}>
                <span className="row">
                  <strong>{hit.name}</strong>
                  <Badge>{hit.kind}</Badge>
                </span>
                {hit.description && <span className="quiet">{hit.description}</span>}
              </button>
            ))}
          </div>
        )}
      </Await>
    </div>
  );
}
