/* @modelcontextprotocol/server-redis: a string of base64 for each key. */
import { textOf, type ServerMapping } from './mapping';

/** Keys start with the namespace and a colon. */
export const redis: ServerMapping = {
  name: 'Redis',
  tools: ['get', 'set', 'delete', 'list'],

  open(call, namespace) {
    const nameOf = (key: string): string => `${namespace}:${key}`;
    return Promise.resolve({
      async get(key) {
        const text = textOf(await call('get', { key: nameOf(key) }));
        return text.startsWith('Key not found: ') ? undefined : Buffer.from(text, 'base64');
      },
      async put(key, value) {
        textOf(await call('set', { key: nameOf(key), value: value.toString('base64') }));
      },
      async remove(keys) {
        textOf(await call('delete', { key: keys.map(nameOf) }));
      },
    });
  },
};
