import fs from 'node:fs';
import path from 'node:path';

/** Holds a folder of sample files for each release that changed a format, such as `v1`. */
export const frozen = path.join(__dirname, '../fixtures/frozen');

/** The names of those folders. */
export const frozenVersions = () => fs.readdirSync(frozen);

/** Stands in a fixture for the folder that its paths started with. */
export const FOLDER = '<folder>';

/** JSON text with `to` in place of `from`, each as a JSON string would spell it. */
export function withFolder(json: string, from: string, to: string) {
  const spelled = (text: string) => JSON.stringify(text).slice(1, -1);
  return json.replaceAll(spelled(from), () => spelled(to));
}
