import type { TestContext } from "node:test";
import { serveHttp } from "./web.ts";

/** A stand-in that follows Grafana's HTTP API docs, and the settings that point assay at it. */
export async function startGrafana(t: TestContext) {
  const grafana = { saved: undefined as any, queries: [] as any[], saves: 0 };
  const host = await serveHttp(t, (request, response, text) => {
    const send = (status: number, body: object) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (request.headers.authorization !== "Bearer glsa_secret")
      return send(401, { message: "Invalid API key" });
    if (request.url === "/g/api/ds/query") {
      const [query] = JSON.parse(text).queries;
      grafana.queries.push(query);
      if (/broken/.test(query.rawSql))
        return send(400, { results: { A: { error: "no such column", status: 400 } } });
      const names = [...query.rawSql.matchAll(/ AS (\w+)/g)].map((match) => match[1]);
      return send(200, {
        results: {
          A: {
            frames: [
              {
                schema: { fields: names.map((name) => ({ name })) },
                data: {
                  values: names.map(() =>
                    /LIMIT 0/.test(query.rawSql)
                      ? []
                      : /GROUP BY/.test(query.rawSql)
                        ? [1, 2]
                        : [1],
                  ),
                },
              },
            ],
          },
        },
      });
    }
    if (request.method === "GET")
      return grafana.saved
        ? send(200, {
            dashboard: grafana.saved,
            meta: { url: "/g/d/shop/shop", folderTitle: "General" },
          })
        : send(404, { message: "Dashboard not found" });
    const { dashboard, overwrite } = JSON.parse(text);
    if (grafana.saved && !overwrite && dashboard.version !== grafana.saved.version)
      return send(412, {
        message: "The dashboard has been changed by someone else",
        status: "version-mismatch",
      });
    grafana.saves++;
    grafana.saved = { ...dashboard, id: 7, version: (grafana.saved?.version ?? 0) + 1 };
    return send(200, {
      id: 7,
      uid: dashboard.uid,
      url: "/g/d/shop/shop",
      status: "success",
      version: grafana.saved.version,
    });
  });
  const settings = {
    GRAFANA_TOOLS_ENABLED: "true",
    GRAFANA_URL: `http://${host}/g/`,
    GRAFANA_API_TOKEN: "glsa_secret",
    GRAFANA_CLICKHOUSE_DATASOURCE_UID: "ch",
    GRAFANA_POSTGRES_DATASOURCE_UID: "pg",
  };
  return { grafana, host, settings };
}
