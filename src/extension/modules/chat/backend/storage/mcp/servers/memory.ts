/* @modelcontextprotocol/server-memory: an entity for each key, with the value as its observation. */
import * as z from 'zod';
import { textOf, type CallTool, type ServerMapping } from './mapping';

const entitySchema = z.object({ name: z.string(), entityType: z.string(), observations: z.array(z.string()) });
const relationSchema = z.object({ from: z.string(), to: z.string(), relationType: z.string() });
const graphSchema = z.object({ entities: z.array(entitySchema), relations: z.array(relationSchema) });

/** Part of a knowledge graph. */
export type Graph = z.infer<typeof graphSchema>;

/** The entities of these names, and every relation that one of them is part of. */
export async function openNodes(call: CallTool, names: readonly string[]): Promise<Graph> {
  return graphSchema.parse(JSON.parse(textOf(await call('open_nodes', { names }))));
}

/**
 * `search_nodes` matches any part of a name, a type or an observation. So that no word or number finds a chunk, all
 * three are written in punctuation: hexadecimal, with these as its digits.
 */
const DIGITS = Buffer.from('!#$%&()*+,;<=>?@');
const CHUNK_TYPE = '~';

/** The server ignores an entity whose name is taken, so replacing a value deletes it first. */
export const memory: ServerMapping = {
  name: 'memory',
  tools: [
    'open_nodes',
    'create_entities',
    'create_relations',
    'add_observations',
    'delete_observations',
    'delete_entities',
  ],

  open(call, namespace) {
    const nameOf = (key: string): string => encode(Buffer.from(`${namespace}:${key}`));

    async function create(key: string, value: Buffer): Promise<boolean> {
      const entities = [{ name: nameOf(key), entityType: CHUNK_TYPE, observations: [encode(value)] }];
      return textOf(await call('create_entities', { entities })) !== '[]';
    }

    async function remove(keys: readonly string[]): Promise<void> {
      textOf(await call('delete_entities', { entityNames: keys.map(nameOf) }));
    }

    return Promise.resolve({
      remove,
      async get(key) {
        const [entity] = (await openNodes(call, [nameOf(key)])).entities;
        return entity && decode(entity.observations[0] ?? '');
      },
      async put(key, value) {
        if (await create(key, value)) return;
        await remove([key]);
        if (!(await create(key, value))) throw new Error('another program is writing to its file');
      },
    });
  },
};

function encode(bytes: Buffer): string {
  const text = Buffer.alloc(bytes.length * 2);
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] ?? 0;
    text[at * 2] = DIGITS[byte >> 4] ?? 0;
    text[at * 2 + 1] = DIGITS[byte & 15] ?? 0;
  }
  return text.toString('latin1');
}

function decode(text: string): Buffer {
  const values = Uint8Array.from({ length: 128 }, (_, code) => DIGITS.indexOf(code));
  const digit = (at: number): number => values[text.charCodeAt(at)] ?? 0;
  const bytes = Buffer.alloc(text.length >> 1);
  for (let at = 0; at < bytes.length; at++) bytes[at] = (digit(at * 2) << 4) | digit(at * 2 + 1);
  return bytes;
}
