/* The line ending for a file that has none to follow. Staged rules count, since an agent may write them just before. */
import { basename, dirname, join, relative, sep } from 'node:path';
import picomatch from 'picomatch';
import { readTextOrEmpty } from '../project/small-file';
import type { TextRules } from '../text/rewrite';
import { repositoryOf, stagedText } from './ignore-rules';
import type { StagedTree } from './staged-tree';
import { EditorConfigs, LINE_ENDINGS } from './user-files';

type ReadText = (file: string) => Promise<string>;

/** A pattern, quoted or not, and its attributes. */
const RULE = /^\s*(?:"([^"]+)"|([^\s#!"]\S{0,500}))\s+(.*)$/;

/** What `.gitattributes` says, since git would check the file out that way; or else `.editorconfig`. */
export async function lineEndingFor(tree: StagedTree, path: string): Promise<TextRules['lineEnding']> {
  const { roots } = tree.disk;
  const read: ReadText = (file) => {
    const inner = roots.pathOf(file);
    return inner !== undefined && tree.overlay.entries.has(inner) ? stagedText(tree, inner) : readTextOrEmpty(file);
  };
  const file = roots.fileOf(path);
  const top = repositoryOf(dirname(file)) ?? roots.split(path)?.root.folder ?? dirname(file);
  return LINE_ENDINGS.get(await eolAttribute(file, top, read)) ?? new EditorConfigs(read).lineEnding(file);
}

async function eolAttribute(file: string, top: string, read: ReadText): Promise<string | undefined> {
  const sources = [{ folder: top, name: join('.git', 'info', 'attributes') }];
  for (let folder = file; folder !== top && folder !== dirname(folder);) {
    folder = dirname(folder);
    sources.unshift({ folder, name: '.gitattributes' });
  }
  // Each rule overrides those before it.
  const attributes: string[] = [];
  for (const { folder, name } of sources) {
    const inner = relative(folder, file).split(sep).join('/');
    attributes.push(...attributesIn(await read(join(folder, name)), inner));
  }
  const text = attributes.findLast((each) => /^([-!]?text(=|$)|binary$)/.test(each));
  if (text === '-text' || text === 'binary') return undefined;
  return attributes.findLast((each) => /^[-!]?eol(=|$)/.test(each))?.slice('eol='.length);
}

function attributesIn(text: string, path: string): string[] {
  return text.split(/\r?\n/).flatMap((line) => {
    const [, quoted, plain, attributes = ''] = RULE.exec(line) ?? [];
    const pattern = quoted ?? plain;
    if (pattern === undefined || pattern.endsWith('/') || !/eol|text|binary/.test(attributes)) return [];
    const matches = picomatch(pattern.replace(/^\//, ''), { dot: true, nobrace: true, noextglob: true });
    return matches(pattern.includes('/') ? path : basename(path)) ? attributes.trim().split(/\s+/) : [];
  });
}
