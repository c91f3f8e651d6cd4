import path from 'node:path';
import type { StagedFileView, Workspace } from '../extension/modules/chat/backend';
import { GreenroomError } from '../shared/errors';

/** Paths as the user types and reads them: from the current folder if that is in the workspace, else from its top. */
export class UserPaths {
  constructor(
    private readonly workspace: Workspace,
    /** The current folder's workspace path. */
    private readonly here: string | undefined,
  ) {}

  /** The workspace path that `typed` means; empty for the whole workspace. */
  async parse(typed: string): Promise<string> {
    if (typed === '') throw new GreenroomError('invalid', 'A path is empty. Give "." for the current folder.');
    const joined = path.posix.join(this.here ?? '', typed.replaceAll(path.sep, '/'), '.');
    // With several roots, "../other" on the disk may be a root that has another name in the workspace.
    const leavesHere = path.isAbsolute(typed) || (this.here !== undefined && typed.startsWith('..'));
    const onDisk = leavesHere ? await this.pathOf(path.resolve(typed)) : undefined;
    if (onDisk !== undefined) return onDisk;
    if (path.isAbsolute(typed) || joined.split('/')[0] === '..') {
      throw new GreenroomError(
        'invalid',
        `${typed} is outside the workspace. "greenroom status" lists the staged paths.`,
      );
    }
    return joined === '.' ? '' : joined;
  }

  /** The workspace paths that `typed` mean, or undefined if they leave nothing out. */
  async parseAll(typed: readonly string[]): Promise<string[] | undefined> {
    const paths = await Promise.all(typed.map((one) => this.parse(one)));
    return paths.length === 0 || paths.includes('') ? undefined : paths;
  }

  /** What to type for the workspace path `file`. */
  show(file: string): string {
    const relative = path.posix.relative(`/${this.here ?? ''}`, `/${file}`) || '.';
    return relative.startsWith('-') ? `./${relative}` : relative;
  }

  /** A symlink in the workspace means itself, not its target. */
  private async pathOf(file: string): Promise<string | undefined> {
    const folder = await this.workspace.pathOf(path.dirname(file));
    return folder === undefined ? this.workspace.pathOf(file) : path.posix.join(folder, path.basename(file));
  }
}

/** Tells whether the workspace path `file` is one of `paths` or lies under one. No `paths` means all. */
export function isWithin(file: string, paths: readonly string[] | undefined): boolean {
  return paths?.some((within) => file === within || file.startsWith(`${within}/`)) ?? true;
}

/** Like `isWithin`, for a staged file. Either of its paths names a move. */
export function isFileWithin(
  { path, change, movedFrom }: Pick<StagedFileView, 'path' | 'change' | 'movedFrom'>,
  paths: readonly string[] | undefined,
): boolean {
  return isWithin(path, paths) || (change === 'moved' && movedFrom !== undefined && isWithin(movedFrom, paths));
}
