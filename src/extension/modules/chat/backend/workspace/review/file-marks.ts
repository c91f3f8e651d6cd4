/* What a change does that its lines do not show, or that takes effect without anyone running it. */
import { isDeepStrictEqual } from 'node:util';
import { parse } from 'jsonc-parser';
import picomatch from 'picomatch';
import * as z from 'zod';
import { RecentMap } from '../../../../../../shared/maps';
import type { FileMark } from '../../../../../../shared/marks';
import { codePointName, hiddenRanges } from '../../../../../../shared/visible';
import { firstFew } from '../../../../../../shared/wording';
import { isExecutable, sameData, type Content, type Hunk, type OverlayEntry } from '../../events/files';
import { fileHashOf } from '../../vfs/contents';
import { textLinesOf } from '../../vfs/hunks';
import type { Overlay } from '../../vfs/overlay';
import { nameOf } from '../../vfs/paths';

/** The text of each mark, with the files that get it because some program runs them unasked. They count in any folder. */
const selfRunning = Object.entries({
  'Git runs this as a hook': [
    '{.husky,.githooks,.git-hooks,githooks,git-hooks,.hooks,.lefthook}/**',
    '.pre-commit-config.{yaml,yml}',
    '{,.}lefthook{,-local}.{yml,yaml,toml,json}',
    '{.huskyrc*,.lintstagedrc*,lint-staged.config.*,.simple-git-hooks.*,.overcommit.yml}',
  ],
  'The editor can run commands from this': [
    '.vscode/{tasks,settings,launch}.json',
    '*.code-workspace',
    '{.devcontainer/**,.devcontainer.json}',
    '.zed/{tasks,settings}.json',
    '.idea/{watcherTasks,startup,workspace}.xml',
    '{.exrc,.nvim.lua,.dir-locals.el,.gitpod.yml}',
  ],
  'CI runs this': [
    '{.github,.gitea,.forgejo}/{workflows,actions}/**',
    '{.circleci,.buildkite,.woodpecker,.gitlab/ci}/**',
    '{.gitlab-ci,.travis,.drone,.woodpecker,.cirrus,.appveyor,appveyor,azure-pipelines,bitbucket-pipelines,cloudbuild}.{yml,yaml}',
    'Jenkinsfile',
  ],
  'A shell runs this on entering the folder': ['{.envrc,.autoenv,mise.toml,.mise.toml}'],
  'A package manager can run code from this': [
    '{.npmrc,.yarnrc,.yarnrc.yml,.pnpmfile.cjs,.pnpmfile.mjs,bunfig.toml,binding.gyp,setup.py,build.rs}',
    '{.yarn/{plugins,releases}/**,.cargo/config,.cargo/config.toml}',
  ],
  'Python runs this as it starts': ['{sitecustomize,usercustomize}.py'],
  'An agent starts hooks or servers from this': [
    '{.mcp.json,opencode.json,opencode.jsonc,.aider.conf.yml}',
    '{.vscode,.cursor,.roo,.kiro/settings,.amazonq}/mcp.json',
    '{.claude,.gemini,.qwen}/settings{,.local}.json',
    '{.claude,.cursor,.gemini,.github,.kiro,.clinerules}/hooks/**',
    '{.cursor,.windsurf,.codex}/hooks.json',
    '{.codex/config.toml,.opencode/{plugin,plugins}/**}',
  ],
  'Greenroom takes commands and permissions from this': ['.greenroom/{config.json,mcp.json,workflows/**}'],
}).map(([text, globs]) => ({
  text,
  // On macOS and Windows, a program finds its file in any case.
  matches: picomatch(
    globs.map((glob) => `**/${glob}`),
    { dot: true, nocase: true },
  ),
}));

/** By manifest, the scripts that run as a part of installing, packing or publishing. */
const lifecycleScripts = new Map([
  [
    'package.json',
    /^((pre|post)?(install|uninstall|prepare|publish|version)|(pre|post)pack|prepublishOnly|dependencies)$/,
  ],
  ['composer.json', /^(pre|post)-/],
]);
/** The keys of a package.json that hold git hooks. */
const HOOK_KEYS = ['husky', 'simple-git-hooks', 'lint-staged', 'gitHooks'];

const tableSchema = z.record(z.string(), z.unknown()).catch({});

/** A review is listed again after each decision, and most of its files are as they were. */
const marksOfContents = new RecentMap<readonly FileMark[]>(20_000);

/** The marks of all of an entry's changes, accepted or not. What is only deleted has none. */
export async function marksOf(entry: OverlayEntry, overlay: Overlay): Promise<FileMark[]> {
  const { path, base, staged } = entry;
  if (staged === null) return [];
  const marks: FileMark[] = [];
  const runs = staged.kind === 'folder' ? undefined : selfRunning.find(({ matches }) => matches(path));
  if (runs) marks.push({ kind: 'runs', text: runs.text });
  if (isExecutable(staged) && !isExecutable(base)) marks.push({ kind: 'executable', text: 'Becomes executable' });
  if (staged.kind === 'link') marks.push({ kind: 'link', text: `A symbolic link to ${staged.target}` });
  if (base === null || entry.movedFrom !== undefined) marks.push(...invisibleMark('in its name', [path]));
  if (staged.kind !== 'file' || sameData(base, staged)) return marks;

  const key = JSON.stringify([path, fileHashOf(base), staged.hash]);
  const found = marksOfContents.get(key) ?? (await marksInText(entry, overlay));
  marksOfContents.set(key, found);
  return [...marks, ...found];
}

async function marksInText(entry: OverlayEntry, overlay: Overlay): Promise<FileMark[]> {
  const { path, base, staged } = entry;
  const lifecycle = lifecycleScripts.get(nameOf(path).toLowerCase());
  // Most code is plain ASCII, and then need not be decoded.
  if (!lifecycle && (await addsOnlyPlainBytes(entry, overlay))) return [];
  const scope = await overlay.scopeOf(path);
  const linesOf = async (content: Content): Promise<string[]> => (await textLinesOf(content, scope)) ?? [];
  const [before, after] = [await linesOf(base), await linesOf(staged)];
  const known = new Set(before);
  const added = after.filter((line) => !known.has(line));
  return [...(lifecycle ? scriptsMark(lifecycle, before, after) : []), ...invisibleMark('in its new lines', added)];
}

async function addsOnlyPlainBytes(entry: OverlayEntry, { contents }: Overlay): Promise<boolean> {
  const arePlain = async (hunks: readonly Hunk[], content: Content): Promise<boolean> => {
    const bytes = await contents.bytes(hunks.length > 0 ? content : null);
    return hunks.every(({ after }) => bytes.subarray(after.start, after.end).every(isPlainByte));
  };
  return (await arePlain(entry.pendingHunks, entry.staged)) && arePlain(entry.acceptedHunks, entry.accepted);
}

function isPlainByte(byte: number): boolean {
  return byte < 0x7f && (byte >= 0x20 || byte === 0x09 || byte === 0x0a || byte === 0x0d);
}

function invisibleMark(where: string, lines: readonly string[]): FileMark[] {
  const found = new Set<string>();
  for (const line of lines) {
    for (const [start, end] of hiddenRanges(line)) for (const character of line.slice(start, end)) found.add(character);
  }
  const names = firstFew([...found].map(codePointName), 3);
  return found.size > 0 ? [{ kind: 'invisible', text: `Invisible characters ${where}: ${names}` }] : [];
}

function scriptsMark(lifecycle: RegExp, before: readonly string[], after: readonly string[]): FileMark[] {
  const scriptsIn = (lines: readonly string[]): Map<string, unknown> => {
    const manifest = tableSchema.parse(parse(lines.join('\n')));
    return new Map([
      ...Object.entries(tableSchema.parse(manifest.scripts)).filter(([name]) => lifecycle.test(name)),
      ...Object.entries(manifest).filter(([key]) => HOOK_KEYS.includes(key)),
    ]);
  };
  const old = scriptsIn(before);
  const changed = [...scriptsIn(after)].flatMap(([name, script]) =>
    isDeepStrictEqual(old.get(name), script) ? [] : name,
  );
  return changed.length > 0
    ? [{ kind: 'runs', text: `Changes scripts that run unasked: ${firstFew(changed, 3)}` }]
    : [];
}
