/*
 * Writers take turns under locks in one local folder, so a namespace must be used from one such folder at a time.
 *
 * 1. The server keeps a claim: a random id, and the local file that holds the same id.
 * 2. While that file exists, every other folder is refused.
 * 3. If it can't be seen, because it was lost or is on another machine, a folder without an id takes over. The folder
 *    that it took over from has an id, and is refused from then on.
 */
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { GreenroomError } from '../../model/errors';
import { parseJson } from '../parse-json';
import { readLocal, replaceLocal } from './local-files';
import { printable, type StoreServer } from './server';

const KEY = 'claim';
const claimSchema = z.object({ id: z.string(), file: z.string() });

/** A local folder's right to a namespace. The caller holds the store's lock. */
export class NamespaceClaim {
  constructor(
    private readonly server: StoreServer,
    private readonly localFolder: string,
  ) {}

  /** Makes sure that the namespace is this folder's, and rejects with `busy` if it is another's. */
  async hold(): Promise<void> {
    const file = join(fs.realpathSync.native(this.localFolder), `${this.server.namespace}.claim`);
    const own = readLocal(file);
    const text = await this.server.use(({ values }) => values.get(KEY));
    const stored = claimSchema.safeParse(parseJson(text?.toString() ?? '')).data;
    if (stored) {
      if (stored.file === file && stored.id === own) return;
      if (stored.file !== file && fs.existsSync(stored.file)) throw this.refusal(stored.file);
      if (own !== undefined && stored.id !== own) throw this.refusal(file);
    }
    const id = own ?? randomUUID();
    // In this order, a crash in between can't look like having been taken over.
    await this.server.use(({ values }) => values.put(KEY, Buffer.from(JSON.stringify({ id, file }))));
    replaceLocal(file, id);
  }

  private refusal(obstacle: string): GreenroomError {
    const { namespace, label } = this.server;
    return new GreenroomError(
      'busy',
      `Another workspace, such as a clone or a worktree, uses the namespace "${namespace}" on the ${label}, and two can lose each other's commits. ` +
        `Give this one a config with its own greenroom.namespace. Or, to take the history over, close the other and remove ${printable(obstacle)}.`,
    );
  }
}
