import fs from 'node:fs';
import path from 'node:path';
import { root } from '../project.mjs';

const heading = 'Greenroom bundles the packages below. Each remains under its own licence.';
const rule = `\n\n${'-'.repeat(80)}\n\n`;

/** Writes the licence of every package that esbuild's `metafiles` name as part of a bundle, and of what those embed. */
export function writeNotices(outdir, metafiles) {
  const folders = metafiles
    .flatMap((metafile) => Object.values(metafile.outputs))
    .flatMap((output) => Object.keys(output.inputs))
    .flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []);
  // One version of a package may be installed in several folders.
  const notices = new Set([...new Set(folders)].map((folder) => noticeOf(path.resolve(root, folder))).sort());
  const embedded = fs.readFileSync(path.join(root, 'scripts/build/embedded-notices.txt'), 'utf8');
  fs.writeFileSync(path.join(outdir, 'THIRD-PARTY-NOTICES.txt'), [heading, ...notices, embedded].join(rule));
}

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'));
  const texts = licenceTextsIn(folder);
  if (!license && texts.length === 0) throw new Error(`${name} states no licence, so it can't be bundled.`);
  return [`${name} ${version} (${license ?? 'see below'})`, ...texts].join('\n\n');
}

/** Its licence files, or else the end of its README, where some packages keep theirs. */
function licenceTextsIn(folder) {
  const textsOf = (pattern) =>
    fs
      .readdirSync(folder)
      .filter((file) => pattern.test(file))
      .map((file) => fs.readFileSync(path.join(folder, file), 'utf8').trim());
  const texts = textsOf(/^(licen[cs]e|copying|notice)/i);
  if (texts.length > 0) return texts;
  return textsOf(/^readme/i).flatMap((text) => /^#+ *licen[cs]e\s+([^]+)/im.exec(text)?.[1] ?? []);
}
