import { unlessFails } from '../../../../../shared/errors';
import { initialState } from '../events/session-state';
import { listTree } from '../vfs/listing';
import { PathIndex } from '../vfs/path-index';
import { isGitName } from '../vfs/paths';
import type { SecretAccess } from '../vfs/secrets';
import { resolvePath, type StagedTree } from '../vfs/staged-tree';
import { VirtualFs } from '../vfs/virtual-fs';
import type { Services } from './services';
import type { PathView } from './views';

const MOST_SUGGESTIONS = 30;
/** More are looked at than shown, since some are then left out as secrets. */
const MOST_CANDIDATES = 200;
const INDEX_LIFE_MS = 60_000;

/** What a person has typed of a path. */
export interface PathQuery {
  readonly typed: string;
  /** Lists the disk again first. Set it as they start to type, and not for each letter. */
  readonly fresh?: boolean;
  readonly allowSecretFiles?: SecretAccess;
}

/** The paths of the workspace as a session sees it. Without a session, they are the user's own. */
export class Files {
  private index?: { readonly at: number; readonly read: Promise<PathIndex> };

  constructor(private readonly services: Services) {}

  /** The files and folders that could be meant, the likeliest first. No secret is among them, and an ignored path only if it is typed in full. */
  async suggest(session: string | undefined, { typed, fresh, allowSecretFiles }: PathQuery): Promise<PathView[]> {
    if (fresh) this.index = undefined;
    const vfs = await this.open(session, allowSecretFiles);
    const { tree } = vfs;
    const index = this.indexOf(tree);
    const exact = await existingPath(tree, typed);
    const isBrowsing = exact !== undefined && tree.kindOf(exact) === 'folder' && /(^|[/\\])$/.test(typed);
    const others = isBrowsing
      ? await insideFolder(tree, exact)
      : (await index).matching(tree, typed.replaceAll('\\', '/'), MOST_CANDIDATES);
    return [...new Set([exact ?? '', ...others])]
      .filter((path) => path !== '' && !path.split('/').some(isGitName))
      .flatMap((path) => viewOf(tree, path) ?? [])
      .filter(({ path, kind }) => kind === 'folder' || !vfs.hidesSecret(path))
      .slice(0, MOST_SUGGESTIONS);
  }

  /** What each path that a model or a program has written stands for, if anything. The end of just one file's path stands for that file. */
  async find(session: string | undefined, written: readonly string[]): Promise<(PathView | undefined)[]> {
    const { tree } = await this.open(session);
    const found = [];
    for (const given of written) {
      const path = (await existingPath(tree, given)) ?? (await this.indexOf(tree)).endingIn(tree, given);
      found.push(path ? viewOf(tree, path) : undefined);
    }
    return found;
  }

  private async open(session: string | undefined, allowSecretFiles?: SecretAccess): Promise<VirtualFs> {
    const { log, staging } = this.services;
    const state = session === undefined ? initialState : await log.state(session);
    return new VirtualFs(await staging.open(state), allowSecretFiles);
  }

  private indexOf(tree: StagedTree): Promise<PathIndex> {
    if (this.index && Date.now() - this.index.at < INDEX_LIFE_MS) return this.index.read;
    const read = PathIndex.read(tree);
    this.index = { at: Date.now(), read };
    read.catch(() => (this.index = undefined));
    return read;
  }
}

async function existingPath(tree: StagedTree, given: string): Promise<string | undefined> {
  const path = await unlessFails(
    resolvePath(tree, given, { follow: true, write: false }),
    'invalid',
    'refused',
    'not-found',
  );
  return path !== undefined && tree.kindOf(path) ? path : undefined;
}

/** At the top, the staged files come first. */
async function insideFolder(tree: StagedTree, folder: string): Promise<string[]> {
  const { entries } = await listTree(tree, folder, undefined, new AbortController().signal);
  const staged = folder === '' ? [...tree.overlay.entries.keys()].slice(0, MOST_SUGGESTIONS / 3) : [];
  return [...staged, ...entries.map(({ path }) => path)];
}

function viewOf(tree: StagedTree, path: string): PathView | undefined {
  const kind = tree.kindOf(path);
  return kind === 'file' || kind === 'folder' ? { path, kind, staged: tree.overlay.entries.has(path) } : undefined;
}
