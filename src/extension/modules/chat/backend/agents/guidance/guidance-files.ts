/*
 * Reading the files of rules and skills. Their text goes to the model as instructions, so:
 *
 * 1. It comes from the user's own files, and never from what an agent has staged.
 * 2. A project's file, which anyone may have committed, cannot lead out of its repository, by a link or by an import.
 * 3. A likely secret is never read, whoever names it.
 */
import fs from 'node:fs';
import os from 'node:os';
import { dirname, relative, sep } from 'node:path';
import { GreenroomError, hasCode, messageOf } from '../../../../../../shared/errors';
import { sizeInWords } from '../../../../../../shared/wording';
import { initialState } from '../../events/session-state';
import { MAX_BYTES, readSmallFile } from '../../project/small-file';
import { withEnding } from '../../text/text-file';
import { liesIn, statsOf, withSlashes } from '../../tree/folders';
import { repositoryOf } from '../../vfs/ignore-rules';
import type { Staging } from '../../vfs/overlay';
import { isGitName, realName, type Roots } from '../../vfs/paths';
import { hasSecretName, holdsPrivateKey } from '../../vfs/secrets';
import { VirtualFs } from '../../vfs/virtual-fs';

/** Whose file it is: one that came with the project, or one that the user keeps for all projects. */
export type Owner = 'project' | 'user';

/** The user's files at one moment, as sources of rules and skills. A `file` is an absolute name. */
export class GuidanceFiles {
  readonly roots: Roots;
  /** Each root's folder, after those above it in its repository. */
  readonly projectFolders: readonly string[];

  private constructor(readonly unstaged: VirtualFs) {
    this.roots = unstaged.tree.disk.roots;
    this.projectFolders = [...new Set(this.roots.all.flatMap(({ folder }) => foldersDownTo(folder)))];
  }

  static async open(staging: Staging): Promise<GuidanceFiles> {
    return new GuidanceFiles(new VirtualFs(await staging.open(initialState)));
  }

  /** A file's text, with LF endings; undefined if there is none. Rejects with `refused` if it cannot be used. */
  async read(file: string, owner: Owner): Promise<string | undefined> {
    if (!statsOf(file)) return undefined;
    try {
      return withEnding(await this.textOf(realName(file), owner), '\n');
    } catch (cause) {
      throw new GreenroomError('refused', `Can't use ${this.nameOf(file)}: ${messageOf(cause)}.`, { cause });
    }
  }

  /** What people and the model call a file: its workspace path, else its way from the workspace or the home folder. */
  nameOf(file: string): string {
    const [home, [root, ...others]] = [os.homedir(), this.roots.all];
    const path = this.roots.pathOf(file);
    if (path !== undefined) return path || '.';
    if (root && others.length === 0 && this.isInProject(file)) return withSlashes(relative(root.folder, file));
    return withSlashes(liesIn(file, home) ? `~${file.slice(home.length)}` : file);
  }

  private async textOf(real: string, owner: Owner): Promise<string> {
    if (owner === 'project' && !this.isInProject(real))
      throw new Error('it leads outside the project. Put a copy in the project, or among your own rules and skills');
    const stats = fs.statSync(real, { throwIfNoEntry: false });
    if (!stats) throw new Error('it is a link to nothing. Mend the link, or remove it');
    if (!stats.isFile()) throw new Error('it is not a regular file');
    if (stats.size > MAX_BYTES) throw new Error(`it is larger than ${sizeInWords(MAX_BYTES)}. Shorten it`);
    if (hasSecretName(withSlashes(real)) || holdsPrivateKey(await fs.promises.readFile(real)))
      throw new Error('it is likely to hold a secret');

    // In the workspace, the configured encoding and the editor's unsaved text apply.
    const path = this.roots.pathOf(real);
    if (path === undefined) return (await readSmallFile(real))?.text ?? '';
    try {
      return (await this.unstaged.read(path)).text;
    } catch (cause) {
      throw hasCode(cause, 'refused') ? new Error('it is not text. Save it as UTF-8, without NULs', { cause }) : cause;
    }
  }

  private isInProject(file: string): boolean {
    return this.projectFolders.some(
      (folder) => liesIn(file, folder) && !relative(folder, file).split(sep).some(isGitName),
    );
  }
}

/** What `reading` gives. If the file cannot be used, the reason joins `problems` instead. */
export async function noting<Value>(problems: string[], reading: Promise<Value>): Promise<Value | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (!hasCode(error, 'refused')) throw error;
    problems.push(error.message);
    return undefined;
  }
}

function foldersDownTo(root: string): string[] {
  const top = repositoryOf(root);
  // A repository of dotfiles is no project.
  if (top === undefined || top === root || liesIn(os.homedir(), top)) return [root];
  return [...foldersDownTo(dirname(root)), root];
}
