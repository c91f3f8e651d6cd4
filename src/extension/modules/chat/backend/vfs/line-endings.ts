/* The line ending for a file that has none to follow. Staged rules count, since an agent may write them just before. */
import { readTextOrEmpty } from '../project/small-file';
import type { TextRules } from '../text/rewrite';
import { GitAttributes } from './git-attributes';
import { stagedText } from './ignore-rules';
import type { StagedTree } from './staged-tree';
import { EditorConfigs, LINE_ENDINGS } from './user-files';

/** What `.gitattributes` says, since git would check the file out that way; or else `.editorconfig`. */
export async function lineEndingFor(tree: StagedTree, path: string): Promise<TextRules['lineEnding']> {
  const { roots } = tree.disk;
  const read = (file: string): Promise<string> => {
    const inner = roots.pathOf(file);
    return inner !== undefined && tree.overlay.entries.has(inner) ? stagedText(tree, inner) : readTextOrEmpty(file);
  };
  const attributes = await new GitAttributes(roots, /eol|text|binary/, read).of(path);
  return LINE_ENDINGS.get(eolIn(attributes)) ?? new EditorConfigs(read).lineEnding(roots.fileOf(path));
}

function eolIn(attributes: readonly string[]): string | undefined {
  const text = attributes.findLast((each) => /^([-!]?text(=|$)|binary$)/.test(each));
  if (text === '-text' || text === 'binary') return undefined;
  return attributes.findLast((each) => /^[-!]?eol(=|$)/.test(each))?.slice('eol='.length);
}
