import assert from 'node:assert/strict';
import type { Workspace } from '../../src/extension/modules/chat/backend';
import { interleave, type Contender, type Figure } from '../measure';
import { ratio, shown, type Finding, type Result } from '../report';
import type { Setup } from '../setup';
import { flushedFile, flushedProject } from '../work/flushes';

const FLUSHES_PER_SESSION = 10;

/** A question about what one flush wrote. */
type Question = (workspace: Workspace, flush: number) => Promise<void>;

const why: Question = async ({ history }, flush) => {
  const origin = await history.why(flushedFile(flush), 1 + (flush % 2));
  assert.equal(origin.author === 'agent' && origin.prompt, `Turn ${flush}`);
};

const artifacts: Question = async ({ history }, flush) => {
  assert.equal((await history.artifacts(flushedFile(flush))).length, 2);
};

/** Traces a line and lists a file's versions, in a short history and in one that is ten times as long. */
export async function measure(setup: Setup): Promise<Result> {
  const few = setup.scaled(50) * 2;
  const figures: Figure[] = [];
  const findings: Finding[] = [];
  for (const [layout, perSession] of [
    ['one session', Infinity],
    [`sessions of ${FLUSHES_PER_SESSION}`, FLUSHES_PER_SESSION],
  ] as const) {
    const [short, long] = [await historyOf(setup, few, perSession), await historyOf(setup, few * 10, perSession)];
    const compare = async (name: string, ask: Question, { reopens = false } = {}): Promise<void> => {
      const contender = (history: FlushHistory): Contender => ({
        name: `${name}, ${shown(history.flushes)} in ${layout}`,
        syncs: '',
        prepare: () => reopens && history.reopen(),
        // The rounds stride over the whole history, so they ask about old lines and new ones.
        run: (round) => ask(history.workspace, Math.floor(((round * 0.618) % 1) * history.flushes)),
      });
      const rounds = reopens ? { rounds: 9, warmUp: 1 } : { rounds: 60, warmUp: 5 };
      const [early, late] = await interleave(rounds, [contender(short), contender(long)]);
      figures.push(early, late);
      findings.push(ratio(late, early, reopens ? undefined : { atMost: 2 }));
    };
    await compare('why', why);
    await compare('artifacts', artifacts);
    await compare('first why', why, { reopens: true });
    await compare('first artifacts', artifacts, { reopens: true });
    await Promise.all([short.workspace.close(), long.workspace.close()]);
  }
  return { work: `why and artifacts after ${shown(few)} and ${shown(few * 10)} flushes`, figures, findings };
}

interface FlushHistory {
  readonly flushes: number;
  workspace: Workspace;
  reopen(): Promise<void>;
}

async function historyOf(setup: Setup, flushes: number, perSession: number): Promise<FlushHistory> {
  const open = await flushedProject(setup, flushes, perSession);
  const history = {
    flushes,
    workspace: await open(),
    async reopen(): Promise<void> {
      await history.workspace.close();
      history.workspace = await open();
    },
  };
  return history;
}
