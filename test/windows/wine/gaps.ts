/* The tests that cannot run under Wine 8. Mocha loads this first. Each is skipped, with its reason beside its name. */

interface Gap {
  readonly reason: string;
  /** A test that fails with this has met the gap. */
  readonly error?: RegExp;
  /** The tests that would fail in another way, each by a part of its name. */
  readonly names?: readonly string[];
}

const gaps: readonly Gap[] = [
  {
    reason: 'Wine cannot make or see a symbolic link or a junction',
    error: /^ENOTSUP: .*symlink/,
    names: [
      'stages what a command creates, changes, makes executable, links and deletes',
      'does not write through a link that an earlier command left',
    ],
  },
  {
    reason: "There is no Git for Windows here, and Linux's git cannot follow a Windows path",
    error: /^spawnSync git ENOENT/,
    names: [
      'stages a file that git tracks or the session stages',
      'shows git the staged state and its index',
      "keeps git's index for the next command",
      'does to git, and says so',
      "stages none of another branch's files",
      'runs nothing that a command left in the config or the hooks of git',
    ],
  },
  {
    reason: "Wine gives a file's last change as its time of birth, so an edited file seems to be another",
    names: ['stages moves as moves'],
  },
  {
    reason: "Wine's cmd.exe exits with 9009 for an unknown program, where Windows' exits with 1",
    names: ['says that exec was given no program'],
  },
  {
    reason: "Linux runs the test's commands, and cannot follow a Windows path in a file or in PATH",
    names: [
      'keeps a real path in a file as it was written',
      'finds the staged program where the PATH names a folder of the workspace',
      "leads a Python environment's scripts and editable packages to staged code",
    ],
  },
  {
    reason: 'Windows has neither executable modes nor pipes among its files',
    error: /^spawnSync mkfifo ENOENT/,
    names: ['shows staged writes, deletions, moves and new folders', 'passes over a pipe'],
  },
];

export const mochaHooks: Mocha.RootHookObject = {
  beforeEach(this: Mocha.Context) {
    const test = this.currentTest!;
    const body = test.fn as Mocha.AsyncFunc;
    test.fn = async function (this: Mocha.Context) {
      const skipFor = (gap: Gap | undefined) => {
        if (!gap) return;
        test.title += ` [not under Wine. ${gap.reason}]`;
        this.skip();
      };
      skipFor(gaps.find(({ names }) => names?.some((name) => test.title.includes(name))));
      try {
        await body.call(this);
      } catch (error) {
        skipFor(gaps.find((gap) => gap.error?.test((error as Error).message)));
        throw error;
      }
    };
  },
};
