import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { npmCommand } from '../../scripts/programs.mjs';
import { root } from '../../scripts/project.mjs';
import { makeFolder } from '../support/folders';

/** A user's environment: none of the npm settings, keys or loaders that this test run was started with. */
export const userEnvironment: NodeJS.ProcessEnv = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) =>
      !/^(npm_(package|lifecycle)_|npm_config_.*prefix$|NODE_(PATH|OPTIONS)$|GREENROOM_|GIT_(DIR|INDEX_FILE)$)/.test(
        name,
      ),
  ),
);

/** Runs a program in `cwd` and gives its standard output. It rejects, with all the output, unless the program succeeds. */
export async function outputOf(cwd: string, program: string, args: string[], env = {}): Promise<string> {
  try {
    return (await promisify(execFile)(program, args, { cwd, env: { ...userEnvironment, ...env } })).stdout;
  } catch (error) {
    const { message, stdout } = error as Error & { stdout?: string };
    throw new Error(`${message}\n${stdout ?? ''}`, { cause: error });
  }
}

/** Runs npm in `cwd`, from its cache where it can. */
export function npm(cwd: string, ...args: string[]): Promise<string> {
  const [program, all] = npmCommand(args) as [string, string[]];
  return outputOf(cwd, program, all, {
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
    // Keeps keytar, an optional part of vsce, from downloading a binary from outside the registry.
    npm_config_build_from_source: 'true',
  });
}

/** The working tree as a fresh clone would hold it, uncommitted changes included. */
function copyWorkingTree(): string {
  const copy = makeFolder();
  const generated = /^(\.git|\.cache|node_modules|dist)$|\.(vsix|tgz)$/;
  for (const name of fs.readdirSync(root).filter((entry) => !generated.test(entry))) {
    fs.cpSync(path.join(root, name), path.join(copy, name), { recursive: true });
  }
  return copy;
}

/** What `npm pack` made. */
export interface Tarball {
  readonly file: string;
  readonly paths: string[];
}

let packed: Promise<Tarball> | undefined;

/** Runs `npm pack` on a copy of the working tree, once. */
export function packTarball(): Promise<Tarball> {
  return (packed ??= (async () => {
    const copy = copyWorkingTree();
    fs.symlinkSync(path.join(root, 'node_modules'), path.join(copy, 'node_modules'), 'junction');
    const report = await npm(copy, 'pack', '--json', '--foreground-scripts=false');
    const [{ filename, files }] = JSON.parse(report) as [{ filename: string; files: { path: string }[] }];
    return { file: path.join(copy, filename), paths: files.map((file) => file.path) };
  })());
}

/** The URL of a new git repository that holds the working tree. */
export async function makeRepository(): Promise<string> {
  const copy = copyWorkingTree();
  const settings = ['user.name=Test', 'user.email=test@example.invalid', 'commit.gpgsign=false'];
  const git = (...args: string[]) => outputOf(copy, 'git', [...settings.flatMap((each) => ['-c', each]), ...args]);
  await git('init');
  await git('add', '--all');
  await git('commit', '--no-verify', '--message', 'The working tree');
  return `git+${pathToFileURL(copy).href}`;
}

/** A new project, outside the checkout, that has installed `source`. */
export async function installInProject(source: string): Promise<string> {
  const project = makeFolder({ 'package.json': '{ "private": true }' });
  await npm(project, 'install', source);
  return project;
}

/** Unpacks a VSIX into a new folder, and lists the files of its extension. */
export async function unpackVsix(vsix: string): Promise<{ folder: string; files: string[] }> {
  const folder = makeFolder();
  await (process.platform === 'win32'
    ? outputOf(folder, 'tar', ['-xf', vsix])
    : outputOf(folder, 'unzip', ['-q', vsix]));
  const extension = path.join(folder, 'extension');
  const files = fs
    .readdirSync(extension, { recursive: true, encoding: 'utf8' })
    .filter((file) => fs.statSync(path.join(extension, file)).isFile())
    .map((file) => file.replaceAll(path.sep, '/'));
  return { folder, files };
}
