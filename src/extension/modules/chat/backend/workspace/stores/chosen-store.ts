/*
 * The store that the user chose for a workspace, and their consent to the servers that it starts. The choice lies
 * beside the workspace's local store, so every host follows it.
 */
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { GreenroomError, unlessFails } from '../../../../../../shared/errors';
import { hashOf } from '../../events/blob';
import { readVersioned, writeVersioned } from '../../registry/files';
import type { WorkspaceLocation } from '../../registry/known-workspace';
import { commandsOf, parseStoreConfig, type McpStoreConfig } from '../../storage/mcp/store-config';
import { StoredList } from '../../storage/permissions';
import { methodsOf, type StateStore } from '../../storage/state-store';
import { parseStoreChoice, storeName, type StoreChoice } from '../../storage/store-choice';
import { Roots } from '../../vfs/paths';

const choiceSchema = z.object({ store: z.string() });

/** A workspace's choice, as it was when this process read it. */
export class ChosenStore {
  private constructor(
    readonly choice: StoreChoice,
    private readonly file: string,
    private readonly stamp: string,
  ) {}

  static async read(location: WorkspaceLocation): Promise<ChosenStore> {
    const file = fileOf(location);
    const stamp = stampOf(file);
    const reading = await readVersioned(file, choiceSchema);
    if (reading.state === 'damaged')
      throw new GreenroomError(
        'damaged',
        `${file} is unreadable. Choose the store again with \`greenroom store use\`.`,
      );
    const choice = parseStoreChoice(reading.state === 'intact' ? reading.value.store : 'sqlite', dirname(file));
    return new ChosenStore(choice, file, stamp);
  }

  /** Choosing the store that is in use changes nothing, so that those who have it open carry on. */
  static async write(location: WorkspaceLocation, choice: StoreChoice): Promise<void> {
    const present = await unlessFails(ChosenStore.read(location), 'damaged', 'invalid');
    const store = storeName(choice);
    if (!present || storeName(present.choice) !== store) await writeVersioned(fileOf(location), { store });
  }

  /** Wraps `store` so that it refuses to write once another is chosen, since nobody would find what it wrote. */
  guard(store: StateStore): StateStore {
    const check = (outcome: string): void => {
      if (!this.isOutdated) return;
      throw new GreenroomError('busy', `This workspace's history is in another store now, so ${outcome}. Start again.`);
    };
    const guarded = async (write: () => Promise<void>): Promise<void> => {
      check('nothing was changed');
      await write();
      // A write that had to wait may have landed after a move made its last copy.
      check('the last change may not have gone along');
    };
    return {
      ...methodsOf(store),
      append: (append) => guarded(() => store.append(append)),
      appendAll: (spool) => guarded(() => store.appendAll(spool)),
      delete: (id, expected) => guarded(() => store.delete(id, expected)),
      shrink: () => guarded(() => store.shrink()),
    };
  }

  /** Whether another store has been chosen since. */
  get isOutdated(): boolean {
    return stampOf(this.file) !== this.stamp;
  }
}

function fileOf({ store }: WorkspaceLocation): string {
  return join(dirname(store), 'store.json');
}

function stampOf(file: string): string {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  return stats ? `${stats.ino} ${stats.mtimeMs} ${stats.size}` : '';
}

const USUAL_FILES = ['.greenroom/mcp.json', '.mcp.json', '.vscode/mcp.json'];
const MOST_BYTES = 1024 * 1024;

/** What a person must see and agree to before a project's MCP config is used. */
export interface ConsentRequest {
  readonly file: string;
  /** What it would start. */
  readonly commands: readonly string[];
  readonly hash: string;
}

/** Reads the store's MCP config. One that came with the project has a `request` until the user consents to its exact text. */
export async function readMcpConfig(
  { roots }: WorkspaceLocation,
  local: StateStore,
  named: string | undefined,
): Promise<{ config: McpStoreConfig; request?: ConsentRequest; isInProject: boolean }> {
  const candidates =
    named === undefined ? roots.flatMap(({ folder }) => USUAL_FILES.map((name) => join(folder, name))) : [named];
  const file = candidates.find(isSmallFile);
  if (file === undefined) {
    const missing =
      named === undefined ? `This workspace has none of ${USUAL_FILES.join(', ')}` : `${named} is no config file`;
    throw new GreenroomError('not-found', `${missing}. Write one with the "mcpServers" that should keep the history.`);
  }
  const text = fs.readFileSync(file, 'utf8');
  const config = parseStoreConfig(text, file);
  const isInProject = [file, fs.realpathSync.native(file)].some(
    (name) => new Roots(roots).pathOfAnyName(name) !== undefined,
  );
  const hash = hashOf(text);
  const isAllowed = !isInProject || (await consentsIn(local).read()).some((consent) => consent.startsWith(`${hash} `));
  return { config, isInProject, request: isAllowed ? undefined : { file, commands: commandsOf(config), hash } };
}

/** Stores a consent in place of the file's earlier one, so that a commit can't revive what a person has since taken out. */
export function storeConsent(local: StateStore, { hash, file }: ConsentRequest): Promise<void> {
  const others = (consents: readonly string[]): string[] =>
    consents.filter((each) => each.slice(hash.length + 1) !== file);
  return consentsIn(local).update((consents) => [...others(consents), `${hash} ${file}`]);
}

function consentsIn(local: StateStore): StoredList {
  return new StoredList(local, 'mcp-consent');
}

function isSmallFile(file: string): boolean {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  return stats !== undefined && stats.isFile() && stats.size <= MOST_BYTES;
}
