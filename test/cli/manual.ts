import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

/** The CLI's page. */
export const manual = fs.readFileSync(path.join(__dirname, '../../docs/reference/cli.md'), 'utf8');

const fields = new Set(manual.match(/`\[?\{.*?`/g)?.flatMap((shape) => shape.match(/\w+/g) ?? []));
/** What these hold is the model's or the user's. */
const freeForm = ['input', 'inputSchema', 'settings', 'value'];

/** Throws for a field, at any depth, that is in none of the manual's shapes: scripts would come to rely on it. */
export function assertInManual(value: unknown) {
  if (typeof value !== 'object' || value === null) return;
  for (const [name, inner] of Object.entries(value)) {
    assert.ok(
      Array.isArray(value) || fields.has(name),
      `docs/reference/cli.md does not have the JSON field "${name}".`,
    );
    if (!freeForm.includes(name)) assertInManual(inner);
  }
}
