import { execFileSync } from 'node:child_process';
import os from 'node:os';
import { writeTree } from './folders';

/** Keeps the config of whoever runs the tests, with its hooks and signing, away from a test's git. */
export const noGitConfig = {
  GIT_CONFIG_GLOBAL: process.platform === 'win32' ? 'NUL' : os.devNull,
  GIT_CONFIG_NOSYSTEM: '1',
};

/** A real repository, as its user works with it. */
export class TestRepository {
  constructor(readonly folder: string) {}

  /** Makes `folder` a repository on `main`. Unless it is `unborn`, what it holds is committed. */
  static init(
    folder: string,
    { config = {}, unborn = false }: { config?: Record<string, string>; unborn?: boolean } = {},
  ) {
    const repository = new TestRepository(folder);
    repository.git('init', '-q', '-b', 'main');
    for (const [key, value] of Object.entries({ 'user.name': 'Ada', 'user.email': 'ada@example.com', ...config }))
      repository.git('config', key, value);
    if (!unborn) repository.commitAll('Start');
    return repository;
  }

  bytes = (...args: string[]) =>
    execFileSync('git', args, { cwd: this.folder, env: { ...process.env, ...noGitConfig }, stdio: 'pipe' });
  git = (...args: string[]) =>
    this.bytes(...args)
      .toString()
      .trimEnd();
  /** A file of HEAD, or with `''` of the index. */
  show = (path: string, revision = 'HEAD') => this.bytes('cat-file', 'blob', `${revision || ':0'}:${path}`).toString();
  status = () => this.git('status', '--porcelain', '-z', '-uall', '--no-renames').split('\0').filter(Boolean);
  subjects = () => this.git('log', '--format=%s').split('\n');
  /** What the last commit did, such as `M a.txt`. */
  committed = () =>
    this.git('show', '--format=', '--name-status', '--no-renames', '-z')
      .match(/[^\0]+\0[^\0]+/g)!
      .map((each) => each.replace('\0', ' '));
  hook = (name: string, script: string) =>
    writeTree(this.folder, { [`.git/hooks/${name}`]: { text: `#!/bin/sh\n${script}\n`, mode: '755' } });

  commitAll(message: string) {
    this.git('add', '-A');
    this.git('commit', '-q', '--allow-empty', '--no-verify', '-m', message);
  }
}
