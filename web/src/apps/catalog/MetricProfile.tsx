import type { ReactNode } from "react";
import { asText, useApp, useLoaded } from "../../shell/host";
import { Await, Badge, Code, Heading, Link, Notices } from "../../shell/parts";

interface Metric {
  kind?: string;
  description: string;
  definition_sql?: string | null;
  definition?: object;
  root_model?: string;
  semantic_status?: string;
  allowed_dimensions?: string[];
  refusal?: string | null;
}

export function MetricProfile({ name, back }: { name: string; back: ReactNode }) {
  const { call } = useApp();
  const pending = useLoaded(name, async () => {
    const own = await call<Metric>("get_metric", { name }).catch(() => undefined);
    return own?.kind === "sql" ? own : call<Metric>("get_metric_details", { metric_name: name });
  });
  return (
    <>
      <Heading title={name} above={back}>
        <Link className="button primary" app="metric_lab" view={{ metrics: asText([name]) }}>
          Explore
        </Link>
      </Heading>
      <Await pending={pending}>
        {({
          description,
          definition,
          definition_sql,
          root_model,
          semantic_status,
          allowed_dimensions = [],
          refusal,
        }) => (
          <>
            <div className="row">
              <Badge>metric</Badge>
              <Badge tone={semantic_status === "approved" ? "good" : undefined}>
                {semantic_status}
              </Badge>
              <span className="quiet">{root_model}</span>
            </div>
            {description && <p className="lede">{description}</p>}
            <Notices texts={refusal ? [refusal] : []} />
            <h2>Definition</h2>
            <Code>{definition_sql ?? JSON.stringify(definition, null, 2)}</Code>
            {allowed_dimensions.length > 0 && <h2>It can be grouped by</h2>}
            <div className="row">
              {allowed_dimensions.map((each) => (
                <Badge key={each}>{each}</Badge>
              ))}
            </div>
          </>
        )}
      </Await>
    </>
  );
}
