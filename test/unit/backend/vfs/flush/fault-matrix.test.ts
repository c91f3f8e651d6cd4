import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Workspace } from '../../../../../src/extension/modules/chat/backend';
import { openSqliteStore } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import { fileOperations } from '../../../../../src/extension/modules/chat/backend/vfs/flush/disk-writer';
import { assembleWorkspace } from '../../../../../src/extension/modules/chat/backend/workspace/open-workspace';
import { hasLinks, makeFolder, readTree, writeTree, type Node } from '../../../../support/folders';
import { sized } from '../../../../support/size';
import { skipSyncs } from '../../../../support/without-syncs';
import { closeProjects, edit, lines, move, Project, remove, write } from '../../../../support/workspace';
import { faultyOperations, type Fault } from './faults';

const FAULTS: Fault[] = ['crash', 'crash-after', 'ENOSPC', 'EACCES', 'EIO'];

/** One of each kind of step. */
const project: Record<string, Node> = {
  'edited.sh': { text: lines(3), mode: '755' },
  linked: lines(30),
  'gone/old.bin': { hex: '00ff00' },
  'becomes-folder': 'file',
  link: hasLinks ? { symlink: 'edited.sh' } : 'a file instead',
};
const calls = [
  edit('edited.sh', 'line 2', 'two'),
  write('linked', lines(40).toUpperCase()),
  remove('gone'),
  remove('becomes-folder'),
  write('becomes-folder/deep/new.txt', 'new'),
  move('link', 'moved-link'),
];

type Verb = 'flush' | 'undo';

/** A store and a tree that are ready for a flush or an undo, to be copied for each trial. */
interface Start {
  verb: Verb;
  session: string;
  store: string;
  from: Record<string, Node>;
  to: Record<string, Node>;
}

async function prepareStarts(): Promise<Record<Verb, Start>> {
  const made = await Project.open(project);
  fs.linkSync(made.file('linked'), made.file('twin'));
  await made.agent(...calls);
  await made.accept();
  const [old, stores] = [made.tree(), makeFolder()];
  await made.workspace.backup(path.join(stores, 'flush'));
  await made.flush();
  await made.workspace.backup(path.join(stores, 'undo'));
  const start = (verb: Verb, from: Start['from'], to: Start['to']) => ({
    verb,
    session: made.session,
    store: path.join(stores, verb),
    from,
    to,
  });
  return { flush: start('flush', old, made.tree()), undo: start('undo', made.tree(), old) };
}

/** A fresh copy of a start, on which processes are run one after another. */
class Trial {
  readonly folder: string;
  private readonly store = path.join(makeFolder(), 'store');
  notices: readonly string[] = [];

  constructor(private readonly start: Start) {
    this.folder = makeFolder(start.from);
    fs.rmSync(path.join(this.folder, 'twin'));
    fs.linkSync(path.join(this.folder, 'linked'), path.join(this.folder, 'twin'));
    fs.copyFileSync(start.store, this.store);
  }

  /** Opens the workspace, which recovers, and does `work`. Tells whether the fault was reached. */
  async process(fault: Fault, at: number, work?: (workspace: Workspace) => Promise<unknown>) {
    const store = await openSqliteStore(this.store);
    const { operations, seen } = faultyOperations(fault, at, () => {
      store.append = () => Promise.reject(new Error('The process is dead.'));
    });
    const location = { store: this.store, roots: [{ name: '', folder: this.folder }], notices: [] };
    const workspace = await assembleWorkspace({ location, store, host: {}, operations });
    try {
      this.notices = (await workspace.info()).notices;
      await work?.(workspace);
    } finally {
      await workspace.close();
    }
    return seen.struck;
  }

  /** Runs the flush or the undo into a fault. */
  strike(fault: Fault, at: number) {
    return this.process(fault, at, async (workspace) => {
      const error = await this.write(workspace).catch((reason: Error) => reason);
      if (!(error instanceof Error)) return assert.deepEqual(this.tree, this.start.to);
      assert.match(error.message, /^Can't (flush|undo): |^Every file was written/);
      if (error.message.includes('Nothing was written')) assert.deepEqual(this.tree, this.start.from);
    });
  }

  recover = (work?: (workspace: Workspace) => Promise<unknown>) => this.process('EIO', Infinity, work);
  write = (workspace: Workspace) => workspace.flushes[this.start.verb](this.start.session);

  get tree() {
    return readTree(this.folder);
  }

  /** After recovery the tree is all old or all new, the log agrees, and what was rolled back can be done again. */
  async checkRecovers() {
    await this.recover(async (workspace) => {
      const isNew = isDeepStrictEqual(this.tree, this.start.to);
      if (!isNew) assert.deepEqual(this.tree, this.start.from);
      assert.equal(
        (await workspace.sessions.get(this.start.session)).undoable,
        isNew === (this.start.verb === 'flush'),
      );
      if (!isNew) await this.write(workspace);
      assert.deepEqual(this.tree, this.start.to);
      assert.equal(fs.statSync(path.join(this.folder, 'twin')).nlink, 2);
    });
  }
}

/** Runs `trial` with the fault at the first call, the second and so on, until there is no such call. */
async function atEveryCall(context: Mocha.Context, trial: (at: number) => Promise<boolean>) {
  let at = 0;
  while (await trial(at).catch((error: Error) => assert.fail(`At call ${at}: ${error.stack}`))) at++;
  assert.ok(at > 10);
  context.test!.title += ` (${at} trials)`;
}

/** An edited file is renamed into place on Linux, and opened in place elsewhere. */
async function crashAtSecondFile(made: Project) {
  let files = 0;
  const dead = () => Promise.reject(new Error('The process is dead.'));
  const rename = (from: string, to: string) => (++files === 1 ? fileOperations.rename(from, to) : dead());
  const open: typeof fileOperations.open = (file, flags, mode) =>
    flags === 'r+' && !file.endsWith('.tmp') && ++files > 1 ? dead() : fileOperations.open(file, flags, mode);
  await made.reopen({ operations: { ...fileOperations, open, rename, unlink: dead } });
  await assert.rejects(made.flushAll(), /Putting the files back failed/);
}

describe('the fault matrix', function () {
  skipSyncs();
  let starts: Record<Verb, Start>;
  before(async () => (starts = await prepareStarts()));
  after(closeProjects);

  /** The last call at which a crash leaves a step undone, so that recovery has the most to take back. */
  async function deepestCrash(start: Start) {
    let deepest = 0;
    for (let at = 0; ; at++) {
      const trial = new Trial(start);
      await trial.strike('crash', at);
      if (isDeepStrictEqual(trial.tree, start.to)) return deepest;
      deepest = at;
    }
  }

  for (const verb of ['flush', 'undo'] as const) {
    describe(verb === 'flush' ? 'a flush' : 'an undo', () => {
      let deepest: number;
      before(async () => (deepest = await deepestCrash(starts[verb])));

      for (const fault of sized<readonly Fault[]>({ sample: ['crash', 'ENOSPC'], full: FAULTS })) {
        it(`ends all old or all new after ${fault} at any call`, function () {
          return atEveryCall(this, async (at) => {
            const trial = new Trial(starts[verb]);
            const struck = await trial.strike(fault, at);
            await trial.checkRecovers();
            return struck;
          });
        });
      }

      for (const fault of sized<readonly Fault[]>({ sample: ['crash'], full: FAULTS })) {
        it(`ends all old or all new after ${fault} at any call of its recovery`, function () {
          return atEveryCall(this, async (at) => {
            const trial = new Trial(starts[verb]);
            await trial.strike('crash', deepest);
            const struck = await trial.process(fault, at);
            await trial.checkRecovers();
            return struck;
          });
        });
      }

      it('keeps the edits made between a crash at any call and the recovery', function () {
        return atEveryCall(this, async (at) => {
          const { from, to } = starts[verb];
          const trial = new Trial(starts[verb]);
          const struck = await trial.strike('crash', at);
          const mine = {
            'edited.sh': process.platform === 'win32' ? 'mine' : { text: 'mine', mode: '755' },
            linked: 'mine too',
            twin: 'mine too',
            'unrelated.txt': 'mine',
          };
          writeTree(trial.folder, mine);
          await trial.recover();
          assert.ok(
            [from, to].some((side) => isDeepStrictEqual(trial.tree, { ...side, ...mine })),
            JSON.stringify(trial.tree),
          );
          if (struck) assert.match(trial.notices.join(), /Left alone.*edited.sh/);
          return struck;
        });
      });
    });
  }

  it('rolls back when the only file left to write was edited after the crash', async () => {
    const made = await Project.open({ a: 'old', b: 'old' });
    await made.agent(write('a', 'new'), write('b', 'new'));
    await crashAtSecondFile(made);
    made.save({ b: 'mine' });
    await made.reopen();
    assert.deepEqual(made.tree(), { a: 'old', b: 'mine' });
  });

  it('holds up only its own session when a flush cannot be recovered', async () => {
    const made = await Project.open({ 'web/a': 'old', 'web/b': 'old', 'api/a': 'old' }, ['web', 'api']);
    await made.agent(write('web/a', 'new'), write('web/b', 'new'));
    await crashAtSecondFile(made);
    made.useRoots(['api']);
    await made.reopen();
    await assert.rejects(made.flush(), /Can't recover.*Add that folder again/);
    made.session = await made.workspace.sessions.create();
    await made.agent(write('api/a', 'new'));
    assert.deepEqual((await made.flushAll()).written, ['api/a']);
  });

  it('records a flush whose commit the store could not take', async () => {
    const trial = new Trial(starts.flush);
    let calls = 0;
    while (
      await new Trial(starts.flush).process('EIO', calls, (workspace) => trial.write(workspace).catch(() => undefined))
    )
      calls++;
    await trial.strike('crash-after', calls - 1);
    await trial.recover();
    assert.deepEqual([trial.tree, trial.notices], [starts.flush.to, ['An interrupted flush was finished.']]);
  });
});
