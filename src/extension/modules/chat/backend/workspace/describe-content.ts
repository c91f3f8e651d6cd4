import type { Content } from '../model/content';
import { sizeInWords } from '../model/wording';
import { fitsText } from '../vfs/hunks';

/** What to show in place of a content that has no lines. */
export function describeContent(content: NonNullable<Content>): string {
  switch (content.kind) {
    case 'folder':
      return 'a folder';
    case 'link':
      return `a symlink to ${content.target}`;
    case 'file':
      if (content.size === 0) return 'an empty file';
      return `a ${fitsText(content) ? 'binary' : 'large'} file of ${sizeInWords(content.size)}`;
  }
}
