import type { StandardSchemaWithJSON } from '@modelcontextprotocol/server';

/** A schema that an MCP server only advertises. The tool checks its own arguments, and forgives what models often get wrong. */
export function uncheckedSchema(schema: object): StandardSchemaWithJSON {
  const jsonSchema = (): Record<string, unknown> => ({ ...schema });
  return {
    '~standard': {
      version: 1,
      vendor: 'greenroom',
      validate: (value) => ({ value }),
      jsonSchema: { input: jsonSchema, output: jsonSchema },
    },
  };
}
