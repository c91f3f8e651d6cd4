import { homedir } from 'node:os';
import path from 'node:path';
import { GreenroomError } from '../../../../../shared/errors';
import { parseAddress } from './postgres/connection';

/** Where a workspace's history is kept. Paths are absolute; without one, a back end has its usual place. */
export type StoreChoice =
  | { readonly kind: 'sqlite' | 'memory' }
  | { readonly kind: 'json' | 'mcp'; readonly path?: string }
  | { readonly kind: 'postgres'; readonly url: string };

/** The choice that a person's text names. A relative path in it starts at the folder `base`. */
export function parseStoreChoice(given: string, base: string): StoreChoice {
  const text = given.trim();
  if (text === 'sqlite' || text === 'memory') return { kind: text };
  if (/^postgres(ql)?:/.test(text)) return { kind: 'postgres', url: parseAddress(text).url };
  for (const kind of ['json', 'mcp'] as const) {
    if (text === kind) return { kind };
    const place = text.startsWith(`${kind}:`) ? text.slice(kind.length + 1) : '';
    // No shell expands a `~` that follows the colon, or one in a setting.
    if (place !== '') return { kind, path: path.resolve(base, place.replace(/^~(?=$|[\\/])/, homedir)) };
  }
  // The text is not repeated, since it may hold a password.
  throw new GreenroomError(
    'invalid',
    'That names no store. Give sqlite, json, json:FOLDER, memory, postgres://USER@HOST/DATABASE, mcp or mcp:FILE.',
  );
}

/** The text that names a choice, without any password. */
export function storeName(choice: StoreChoice): string {
  if (choice.kind !== 'postgres')
    return 'path' in choice && choice.path ? `${choice.kind}:${choice.path}` : choice.kind;
  if (!hasPassword(choice)) return choice.url;
  const url = new URL(choice.url);
  url.password = '';
  for (const name of passwordParameters(url)) url.searchParams.delete(name);
  return url.href;
}

/** Tells whether a choice holds a secret, and so must not be stored. */
export function hasPassword(choice: StoreChoice): boolean {
  const url = choice.kind === 'postgres' ? new URL(choice.url) : undefined;
  return url !== undefined && (url.password !== '' || passwordParameters(url).length > 0);
}

function passwordParameters({ searchParams }: URL): string[] {
  return [...searchParams.keys()].filter((name) => /password/i.test(name));
}
