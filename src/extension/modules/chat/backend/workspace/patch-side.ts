import type { Content } from '../model/content';
import type { PatchSide } from '../text/patch';
import type { Contents } from '../vfs/contents';

/** A content as one side of a patch, which knows files and links, but no folders. */
export async function patchSide(content: Content, contents: Contents): Promise<PatchSide | undefined> {
  if (content?.kind === 'link') return { bytes: Buffer.from(content.target), mode: '120000' };
  if (content?.kind !== 'file') return undefined;
  return { bytes: await contents.bytes(content), mode: (content.mode ?? 0) & 0o100 ? '100755' : '100644' };
}
