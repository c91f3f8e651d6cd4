import { GreenroomError, unlessFails } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import { sizeInWords } from '../../../../../shared/wording';
import { sameData, type FileContent, type OverlayEntry } from '../events/files';
import { editText, type EditResult, type TextEdit } from '../text/edit';
import { mergeText } from '../text/merge';
import { rewriteText, withFinalNewlineOf } from '../text/rewrite';
import { decodeText } from '../text/text-file';
import { fitsText } from './hunks';
import { lineEndingFor } from './line-endings';
import { listTree, namesakesOf, type Listing } from './listing';
import type { Overlay, RebasedEntry } from './overlay';
import { checkCanCreate } from './paths';
import { hasSecretName, holdsPrivateKey, isAllowed, type SecretAccess } from './secrets';
import type { LineRange } from './seen-files';
import { deletePath, missingPath, movePath, resolvePath, StagedTree } from './staged-tree';

/** A text file as the agent sees it. */
export interface StagedText {
  readonly path: string;
  readonly text: string;
  readonly file: FileContent;
  /** Why the staged text cannot be merged with the user's. */
  readonly conflict?: string;
  /** It lies in the commands' temporary folder, and so outside the workspace. */
  readonly isTemporary?: boolean;
}

/** A file that is not read as a text, such as an image. */
export interface StagedBytes extends Pick<StagedText, 'path' | 'isTemporary'> {
  readonly bytes: Uint8Array;
}

type OpenedFile = RebasedEntry & Pick<StagedText, 'isTemporary'>;

/** A file after an edit. */
export interface EditedFile extends EditResult {
  readonly path: string;
}

/** What only the session's commands have: the ignored files as they left them, and their temporary folder. */
export interface CommandFiles {
  /** Translates a path inside the commands' copy of the workspace to the real one. Any other stays as it is. */
  realPath(given: string): Promise<string>;
  /** If `given` leads to or through such a file, calls `use` with a view that has its target, and the target's path. */
  visit<Result>(
    staged: StagedTree,
    given: string,
    use: (view: Overlay, given: string) => Promise<Result>,
  ): Promise<Result | undefined>;
  /** Calls `use` with a view of the whole workspace as commands see it; with none if they have no copy of it. */
  visitAll(staged: StagedTree, use: (view?: Overlay) => Promise<void>): Promise<void>;
}

/**
 * The workspace as an agent works on it. Reads go through the overlay to the user's files; every change is staged in
 * the overlay's draft, and nothing is written to the disk. Paths are as a model gives them.
 */
export class VirtualFs {
  readonly tree: StagedTree;

  constructor(
    readonly overlay: Overlay,
    private readonly allowSecretFiles: SecretAccess = false,
    private readonly commandFiles?: CommandFiles,
  ) {
    this.tree = new StagedTree(overlay);
  }

  async read(given: string): Promise<StagedText> {
    return this.textOf(await this.open(given, 'read'));
  }

  /** Like `read`, but gives the bytes of a file that `isWanted` as it is. */
  async readTextOr(given: string, isWanted: (bytes: Uint8Array) => boolean): Promise<StagedText | StagedBytes> {
    const opened = await this.open(given, 'read');
    const { path, staged } = opened.entry;
    const bytes = staged?.kind === 'file' ? await this.overlay.contents.bytes(staged) : undefined;
    return bytes && isWanted(bytes) ? { path, bytes, isTemporary: opened.isTemporary } : this.textOf(opened);
  }

  private async textOf({ entry, conflict, isTemporary }: OpenedFile): Promise<StagedText> {
    const { path } = entry;
    const file = requireText(this.tree, entry);
    const text = decodeText(await this.overlay.contents.bytes(file), (await this.overlay.scopeOf(path)).encoding);
    if (text !== undefined) return { path, text, file, conflict, isTemporary };
    throw new GreenroomError(
      'refused',
      `${path} is a binary file of ${sizeInWords(file.size)}. It can be moved or deleted, but not read.`,
    );
  }

  /** A file's text; undefined if it is absent, binary, too large or a secret. */
  async textIfReadable(given: string): Promise<string | undefined> {
    return (await unlessFails(this.read(given), 'refused', 'not-found', 'invalid', 'misconfigured'))?.text;
  }

  /** What a folder holds; with a glob, whatever matches it at any depth below. */
  list(given: string, glob: string | undefined, signal: AbortSignal): Promise<Listing> {
    return this.visit(given, (view, folder) => listTree(view.tree, folder, glob, signal));
  }

  /** The files that may have been meant by a path that holds nothing. */
  namesakes(given: string, signal: AbortSignal): Promise<string[]> {
    return this.visit(given, (view, path) => namesakesOf(view.tree, path, signal));
  }

  /** Calls `use` with the path that `given` stands for, and the view that has it: ours, or the commands' if it is ignored. */
  async visit<Result extends object>(
    given: string,
    use: (view: VirtualFs, path: string) => Promise<Result>,
  ): Promise<Result> {
    const useIn = async (overlay: Overlay, end: string): Promise<Result> => {
      const view = new VirtualFs(overlay, this.allowSecretFiles);
      return use(view, await resolvePath(view.tree, end, { follow: true, write: false }));
    };
    const path = await this.realPath(given);
    return (await this.commandFiles?.visit(this.tree, path, useIn)) ?? useIn(this.overlay, path);
  }

  /** Calls `use` with the commands' copy of the workspace, if they have one. */
  visitCopies(use: (copies?: VirtualFs) => Promise<void>): Promise<void> {
    return (
      this.commandFiles?.visitAll(this.tree, (view) => use(view && new VirtualFs(view, this.allowSecretFiles))) ?? use()
    );
  }

  /** Notes that the model is shown some lines of a file. */
  async markRead({ path, file, text, isTemporary }: StagedText, lines: LineRange): Promise<void> {
    const isPart = (): boolean =>
      lines.from > 0 || lines.to < (text.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g)?.length ?? 0);
    if (isTemporary === true || (this.mayHaveSeenOlder(path) && isPart())) return;
    await this.overlay.seenFiles.shown(file, lines, await this.overlay.scopeOf(path));
  }

  /** Stages a whole file. `merged` says that changes which the agent had not seen were kept in it. */
  async write(given: string, text: string): Promise<{ path: string; created: boolean; merged: boolean }> {
    const { entry } = await this.open(given, 'write');
    const { path, staged } = entry;
    const { contents } = this.overlay;
    if (staged === null) checkCanCreate(path);
    const seen = await this.lastSeen(entry);
    const rules = { ...(await this.overlay.files.rulesOf(path)), lineEnding: await lineEndingFor(this.tree, path) };
    const intended = explaining(`Can't write ${path}`, () =>
      rewriteText(seen.bytes, seen.bytes ? withFinalNewlineOf(seen.bytes, text, rules.encoding) : text, rules),
    );
    const meant = contents.file(intended);
    let bytes = intended;
    if (seen.outdated && seen.bytes) {
      const merged = mergeText(seen.bytes, await contents.bytes(staged), intended, rules);
      if ('conflicts' in merged) throw changedSinceRead(path, 'write');
      bytes = merged.bytes;
      // The agent wrote back the text that it last saw. Merging that would report success and change nothing.
      if (sameData(contents.file(bytes), staged) && !sameData(meant, staged)) throw changedSinceRead(path, 'write');
    }
    await this.stageText(entry, bytes);
    this.overlay.seenFiles.wrote(path, meant);
    return { path, created: staged === null, merged: seen.outdated };
  }

  async edit(given: string, edit: TextEdit): Promise<EditedFile> {
    const { entry } = await this.open(given, 'write');
    const { path } = entry;
    const before = requireText(this.tree, entry);
    const original = await this.overlay.contents.bytes(before);
    const { encoding } = await this.overlay.scopeOf(path);
    const lineEnding = original.includes(0x0a) ? undefined : await lineEndingFor(this.tree, path);
    const edited = explaining(`Can't edit ${path}`, () => editText(original, edit, encoding, lineEnding));
    const after = await this.stageText(entry, edited.bytes);
    // An edit shows the model only the lines that it quoted. If it knew an older version, it still does not know this one.
    if (!this.overlay.seenFiles.isOutdated(path, before) && !this.mayHaveSeenOlder(path))
      this.overlay.seenFiles.wrote(path, after);
    return { ...edited, path };
  }

  /** Stages the deletion of a file, a link, or a folder with all that it holds. */
  async delete(given: string): Promise<string> {
    const path = await resolvePath(this.tree, await this.stageable(given), { follow: false, write: true });
    await deletePath(this.tree, path, async (entry) => {
      await this.checkNoSecret(entry);
      const isOutdated = ({ staged }: OverlayEntry): boolean =>
        staged?.kind === 'file' && this.overlay.seenFiles.isOutdated(entry.path, staged);
      // The agent reads an ignored file as commands left it, so that version is compared too.
      if (isOutdated(entry) && isOutdated((await this.open(entry.path, 'read')).entry))
        throw changedSinceRead(entry.path, 'delete');
    });
    return path;
  }

  async move(from: string, to: string): Promise<{ from: string; to: string }> {
    return movePath(this.tree, await this.stageable(from), await this.realPath(to), (entry) =>
      this.checkNoSecret(entry),
    );
  }

  /** Stages a new folder, unless there is one. */
  async createFolder(given: string): Promise<string> {
    const path = await resolvePath(this.tree, await this.realPath(given), { follow: true, write: true });
    const kind = this.tree.kindOf(path);
    if (kind === 'folder') return path;
    if (kind) throw new GreenroomError('invalid', `Can't create the folder ${path}: there is a file of that name.`);
    checkCanCreate(path);
    await this.overlay.stage((await this.overlay.get(path)).entry, { kind: 'folder' });
    return path;
  }

  /** Tells whether the user's file at `path`, which holds `bytes`, must be kept from the model. */
  hidesSecret(path: string, bytes: Uint8Array = new Uint8Array()): boolean {
    return (
      (hasSecretName(path) || holdsPrivateKey(bytes)) && !isAllowed(this.allowSecretFiles, this.tree.disk.roots, path)
    );
  }

  private async realPath(given: string): Promise<string> {
    return (await this.commandFiles?.realPath(given)) ?? given;
  }

  /** Refuses to move or delete what only commands have, since no change to it could be staged. */
  private async stageable(given: string): Promise<string> {
    const path = await this.realPath(given);
    const isMadeByCommand = await this.commandFiles?.visit(this.tree, path, (view, end) =>
      Promise.resolve(view.files.disk.kindOf(end) !== undefined && this.tree.kindOf(end) === undefined),
    );
    if (!isMadeByCommand) return path;
    throw new GreenroomError(
      'refused',
      `${given} was made by a command, and is not staged. Move or remove it with run_command.`,
    );
  }

  /** An ignored file that is written is staged, and starts from what commands made of it. */
  private async open(given: string, purpose: 'read' | 'write'): Promise<OpenedFile> {
    const write = purpose === 'write';
    const path = await this.realPath(given);
    const opened = await this.commandFiles?.visit(this.tree, path, async (view, end) => {
      if (view === this.overlay) return this.openStaged(end, write);
      const isTemporary = view.files.disk.roots !== this.tree.disk.roots;
      if (write && isTemporary) {
        throw new GreenroomError(
          'refused',
          `${given} is in the commands' temporary folder. Write it with run_command.`,
        );
      }
      const { entry } = await new VirtualFs(view, this.allowSecretFiles).openStaged(end, write);
      if (!write) return { entry, isTemporary };
      const own = (await this.overlay.get(entry.path)).entry;
      const inode = own.staged?.kind === 'file' ? own.staged.inode : undefined;
      return { entry: { ...own, staged: entry.staged?.kind === 'file' ? { ...entry.staged, inode } : entry.staged } };
    });
    return opened ?? this.openStaged(path, write);
  }

  private async openStaged(given: string, write: boolean): Promise<RebasedEntry> {
    const path = await resolvePath(this.tree, given, { follow: true, write });
    if (this.tree.kindOf(path) === 'folder')
      throw new GreenroomError('invalid', `${path || '.'} is a folder, not a file.`);
    const rebased = await this.overlay.get(path);
    await this.checkNoSecret(rebased.entry);
    return rebased;
  }

  /** What the agent itself created is no secret from it, so only the user's side of an entry counts. */
  private async checkNoSecret({ path, base }: OverlayEntry): Promise<void> {
    if (base?.kind !== 'file' || !this.hidesSecret(path, await this.overlay.contents.bytes(base))) return;
    throw new GreenroomError(
      'refused',
      `${path} is likely to hold a secret, so it is closed to the agent. ` +
        'The user can allow this one file in the setting greenroom.allowedSecretFiles, or with --allow-secret-file.',
    );
  }

  /** The bytes that the agent last saw in a file that it rewrites, and whether the file has changed since. */
  private async lastSeen({ path, staged }: OverlayEntry): Promise<{ bytes?: Uint8Array; outdated: boolean }> {
    const { seenFiles, contents } = this.overlay;
    const seen = seenFiles.at(path);
    if (staged === null && seen !== undefined) {
      seenFiles.wrote(path, null);
      const why = 'someone else has deleted or moved it since you read it. Write it again only if it should come back.';
      throw new GreenroomError('refused', `Can't write ${path}: ${why}`);
    }
    if (!fitsText(staged)) return { outdated: false };
    if (this.mayHaveSeenOlder(path)) {
      throw new GreenroomError(
        'refused',
        `Can't write ${path}: it has changed lately. Read all of it first, or make targeted edits.`,
      );
    }
    if (seen === undefined || !seenFiles.isOutdated(path, staged))
      return { bytes: await contents.bytes(staged), outdated: false };
    const bytes = await seenFiles.bytes(seen);
    if (!bytes) throw changedSinceRead(path, 'write');
    return { bytes, outdated: true };
  }

  /** The agent has not read the file with these tools, but may have seen it some other way before the user changed it. */
  private mayHaveSeenOlder(path: string): boolean {
    const { seenFiles, files } = this.overlay;
    return seenFiles.at(path) === undefined && seenFiles.mayHaveReadByCommand(files.changedAt(path));
  }

  private async stageText(entry: OverlayEntry, bytes: Uint8Array): Promise<FileContent> {
    if (bytes.length > limits.textBytes) throw tooLarge(`${entry.path} would be`, bytes.length);
    const { path, base, accepted, staged } = entry;
    if (staged?.kind === 'file' && staged.inode && (base?.kind !== 'file' || base.inode !== staged.inode)) {
      throw new GreenroomError(
        'refused',
        `${path} has other names (hard links), so its move must be flushed before it is changed.`,
      );
    }
    // A file that is deleted and then written again keeps its mode and its other names.
    const wasMovedAway = (): boolean => this.overlay.pathsBy('origin', [path]).length > 0;
    const file = this.overlay.contents.file(bytes, staged ?? (wasMovedAway() ? null : accepted));
    if (!sameData(file, entry.staged)) await this.overlay.stage(entry, file);
    return file;
  }
}

function requireText(tree: StagedTree, { path, staged }: OverlayEntry): FileContent {
  if (staged?.kind !== 'file') throw missingPath(tree, 'file', path);
  if (!fitsText(staged)) throw tooLarge(`${path} is`, staged.size);
  return staged;
}

function tooLarge(subject: string, size: number): GreenroomError {
  return new GreenroomError(
    'refused',
    `${subject} ${sizeInWords(size)}, over the limit of ${sizeInWords(limits.textBytes)} for text.`,
  );
}

function changedSinceRead(path: string, verb: string): GreenroomError {
  return new GreenroomError(
    'refused',
    `Can't ${verb} ${path}: someone else has changed it since you read it. Read it again, or make targeted edits.`,
  );
}

/** Puts what was being tried in front of the text layer's reason, which knows no paths. */
function explaining<Value>(attempt: string, work: () => Value): Value {
  try {
    return work();
  } catch (error) {
    throw error instanceof GreenroomError ? new GreenroomError(error.code, `${attempt}: ${error.message}`) : error;
  }
}
