import { cellText } from "../../format";
import { Cell, Table } from "../../shell/data";
import { useApp, useLoaded, useTool } from "../../shell/host";
import { Await, Empty, Loading } from "../../shell/parts";
import type { Explored, Fields, Question } from "./question";

const MAX_COLUMNS = 60;
const keyOf = (...cells: unknown[]) => JSON.stringify(cells);

/** The first measure, by the first dimension down and the second across. */
export function Pivot({ question, result }: { question: Question; result: Explored }) {
  const { call } = useApp();
  const { metrics, filters } = question;
  const known = useTool<Fields>(
    "get_explorable_fields",
    metrics.length > 0 && filters.length > 0 && { metrics: metrics.slice(0, 1) },
  );
  const [down, across] = question.dimensions;
  const fits = !question.sql && question.dimensions.length === 2 && !result.truncated;
  // Averages and distinct counts do not add up, so each total is a query of its own.
  const totals = useLoaded(fits ? result.result_id : "", () =>
    Promise.all(
      [[down], [across], []].map((dimensions) =>
        call<Explored>("explore", {
          ...question,
          dimensions,
          order_by: [],
          total_of: question.dimensions,
        }),
      ),
    ),
  );
  if (!fits)
    return (
      <Empty
        title={
          result.truncated ? "There are too many rows for a pivot" : "A pivot needs two dimensions"
        }
      >
        {result.truncated
          ? "Add a filter, or choose a coarser grain."
          : "Group a metric or a table by two."}
      </Empty>
    );
  if (known.isLoading) return <Loading />;
  // It would apply to each total on its own, and the cells would not add up to them.
  const onMeasure =
    metrics.length > 0 &&
    filters.find(
      ({ field }) =>
        !known.data?.fields.some(({ name }) => field === name || field.startsWith(`${name}__`)),
    );
  if (onMeasure)
    return (
      <Empty title={`A pivot cannot be filtered by ${onMeasure.field}`}>
        Only a filter on a dimension keeps its totals right.
      </Empty>
    );
  const cells = new Map(result.rows.map((row) => [keyOf(row[0], row[1]), row[2]]));
  const type = result.types[2];
  const label = (value: unknown) =>
    value === null ? "null" : cellText(value).replace(/T00:00:00$/, "");
  return (
    <Await pending={totals}>
      {([rows, columns, whole]) =>
        (columns?.rows.length ?? 0) > MAX_COLUMNS ? (
          <Empty title={`${across} has more than ${MAX_COLUMNS} values`}>
            Put it first, so that it goes down the side.
          </Empty>
        ) : (
          <>
            <Table
              head={[
                down,
                ...(columns?.rows ?? []).map(([value], at) => (
                  <th key={`value ${at}`} className="numeric">
                    {label(value)}
                  </th>
                )),
                <th key="all" className="numeric">
                  All
                </th>,
              ]}
            >
              {rows?.rows.map(([value, total], index) => (
                <tr key={index}>
                  <th scope="row">{label(value)}</th>
                  {columns?.rows.map(([other], at) => (
                    <Cell key={at} value={cells.get(keyOf(value, other))} type={type} />
                  ))}
                  <Cell value={total} type={type} />
                </tr>
              ))}
              <tr className="total">
                <th scope="row">All</th>
                {[...(columns?.rows ?? []).map((row) => row[1]), whole?.rows[0]?.[0]].map(
                  (total, at) => (
                    <Cell key={at} value={total} type={type} />
                  ),
                )}
              </tr>
            </Table>
            <p className="quiet">
              {result.columns[2]}. Totals are computed from the rows, and not from the cells.
            </p>
          </>
        )
      }
    </Await>
  );
}
