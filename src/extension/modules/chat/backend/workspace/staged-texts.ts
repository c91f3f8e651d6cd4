import { editNote } from '../agents/review-notes';
import type { Content, FileContent } from '../model/content';
import { GreenroomError } from '../model/errors';
import { unchangedEntry } from '../model/overlay-entry';
import { RecentMap } from '../model/recent-map';
import { decodeText } from '../text/decode';
import { rewriteText } from '../text/rewrite';
import { markedMerge, revisionOfMerge } from '../vfs/conflicts';
import { fitsText, reviseEntry } from '../vfs/hunks';
import { mergeContents } from '../vfs/merge';
import type { Overlay } from '../vfs/overlay';
import type { PreparedChange } from '../vfs/staging';
import { describeContent } from './describe-content';
import { asStep } from './review-steps';
import type { FileText, FileVersion } from './views';

/** A text that was merged with the user's file when it was read is in no store, so the latest are kept here. */
const KEPT_REVISIONS = 32;

/** Hands out a path's versions as text, and takes back the user's edits of the staged one. */
export class StagedTexts {
  private readonly revisions = new RecentMap<Uint8Array>(KEPT_REVISIONS);

  async read(overlay: Overlay, path: string, version: FileVersion): Promise<FileText | undefined> {
    const content =
      version === 'conflict' ? await markedMerge(overlay, path) : (await overlay.get(path)).entry[version];
    if (content === null) return undefined;
    const bytes = await overlay.contents.bytes(fitsText(content) ? content : null);
    const text = fitsText(content) ? decodeText(bytes, (await overlay.scopeOf(path)).encoding) : undefined;
    const revision = content.kind === 'file' ? content.hash : describeContent(content);
    if (text === undefined) return { text: `This is ${describeContent(content)}.`, editable: false, revision };
    if (version === 'staged') this.revisions.set(revision, bytes);
    if (version === 'conflict') return { text, editable: true, revision: revisionOfMerge(bytes) };
    return { text, editable: version === 'staged', revision };
  }

  async edit(overlay: Overlay, path: string, text: string, revision: string): Promise<PreparedChange<void>> {
    const { entry } = await overlay.get(path);
    const scope = await overlay.scopeOf(path);
    const read = await this.revisionOf(overlay, revision, entry.staged);
    const mine = overlay.contents.file(
      rewriteText(await overlay.contents.bytes(read), text, await overlay.files.rulesOf(path)),
      read,
    );
    const merged = await mergeContents({ base: read, mine, theirs: entry.staged }, scope);
    if ('conflict' in merged) {
      throw new GreenroomError(
        'stale',
        `Can't save ${path}: ${merged.conflict}, and that has changed in the staged file too. Copy your edit, and reopen the file.`,
      );
    }
    this.revisions.set(mine.hash, await overlay.contents.bytes(mine));
    const edit = await reviseEntry(unchangedEntry(path, entry.staged), { staged: merged.content }, scope);
    if (edit.pendingHunks.length === 0) return { result: undefined };
    await overlay.stage(entry, merged.content);
    return {
      result: undefined,
      change: asStep(
        { kind: 'edit', what: `editing ${path}` },
        overlay.change([await editNote(overlay, { entry: edit, hunks: edit.pendingHunks })]),
      ),
    };
  }

  private async revisionOf({ contents }: Overlay, revision: string, like: Content): Promise<FileContent> {
    const current = like?.kind === 'file' && like.hash === revision;
    return current ? like : contents.file(this.revisions.get(revision) ?? (await contents.blob(revision)), like);
  }
}
