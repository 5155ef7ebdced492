const key = { sql: () => `id`, type: `number`, primaryKey: true };

cube(`users`, {
  sqlTable: `users`,
  joins: { countries: { relationship: `belongsTo`, sql: `${CUBE}.country_id = ${countries.id}` } },
  dimensions: { id: key, name: { sql: `name`, type: `string` } },
  measures: { count: { type: `count` } },
  accessPolicy: [
    { group: `finance` },
    {
      group: `*`,
      conditions: [{ if: securityContext.level > 1 }],
      rowLevel: {
        filters: [{ member: CUBE.name, operator: `notEquals`, values: [securityContext.rival] }],
      },
    },
  ],
});

cube(`countries`, {
  sql: `SELECT * FROM countries WHERE ${SECURITY_CONTEXT.code.filter((code) => `code != ${code}`)}`,
  dimensions: { id: key, code: { sql: `code`, type: `string` } },
});
