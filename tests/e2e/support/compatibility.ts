/** The changes between two lists of tools that would break a caller written for the first. */
export function breakingChanges(before: any[], after: any[]): string[] {
  return before.flatMap(({ name, inputSchema }) => {
    const tool = after.find((each) => each.name === name);
    return tool ? schemaChanges(name, inputSchema, tool.inputSchema) : [`${name} is gone`];
  });
}

function schemaChanges(tool: string, before: any, after: any) {
  const typeOf = ({ type, items }: any) => (items ? `${type} of ${items.type}` : type);
  const changes = [];
  for (const [name, old] of Object.entries(before.properties)) {
    const now = after.properties[name];
    if (!now) changes.push(`${tool}.${name} is gone`);
    else if (typeOf(now) !== typeOf(old))
      changes.push(`${tool}.${name} changed from ${typeOf(old)} to ${typeOf(now)}`);
  }
  for (const name of after.required ?? []) {
    if (!before.required?.includes(name)) changes.push(`${tool}.${name} became required`);
  }
  return changes;
}
