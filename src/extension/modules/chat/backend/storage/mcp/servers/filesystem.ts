/* @modelcontextprotocol/server-filesystem: a file of base64 for each key, under the first allowed directory. */
import { textOf, type ServerMapping } from './mapping';

/** The server can't delete, so a removed value leaves an empty file as its tombstone. */
export const filesystem: ServerMapping = {
  name: 'filesystem',
  tools: ['list_allowed_directories', 'create_directory', 'read_text_file', 'write_file'],

  async open(call, namespace) {
    const [, root] = textOf(await call('list_allowed_directories', {})).split('\n');
    if (!root) throw new Error('it has no allowed directory, so give it one in "args"');
    // The server lists a folder whenever it makes a file there, so folders are kept small.
    const folderOf = (key: string): string => `${root}/${namespace}.store/${key.slice(0, 2)}`;
    const made = new Set<string>();

    async function put(key: string, value: Buffer): Promise<void> {
      const folder = folderOf(key);
      if (!made.has(folder)) textOf(await call('create_directory', { path: folder }));
      made.add(folder);
      textOf(await call('write_file', { path: `${folder}/${key}`, content: value.toString('base64') }));
    }

    return {
      put,
      async get(key) {
        const answer = await call('read_text_file', { path: `${folderOf(key)}/${key}` });
        if (answer.isError && /^(Error: )?(ENOENT|Parent directory does not exist)/.test(answer.text)) return undefined;
        const text = textOf(answer);
        return text === '' ? undefined : Buffer.from(text, 'base64');
      },
      async remove(keys) {
        for (const key of keys) await put(key, Buffer.alloc(0));
      },
    };
  },
};
