/* The simulated model. Each edit adds a line that names its task, so one that is lost, doubled or out of place shows. */
import type { SeenRequest } from '../../../../support/model-server';
import { agentsScript, askerOf, delegate, report, review, type Asker, type Move } from '../../../../support/tasks';
import { edit } from '../../../../support/workspace';
import { failure } from '../scripted-tasks';
import type { Chance } from './chance';
import type { Ledger } from './ledger';

const TASKS = 8;
const ANCHORS = ['TOP', 'MIDDLE', 'BOTTOM'];
const FILES = ['a', 'b', 'c', 'lib/d', 'lib/e'];
const ORIGINAL = ANCHORS.map((anchor) => `${anchor}\n${`below ${anchor.toLowerCase()}\n`.repeat(4)}`).join('');

export const tree = Object.fromEntries(FILES.map((file) => [file, ORIGINAL]));

/** A model for eight tasks on five files, which fails at random and tells the ledger what it is asked. */
export function simulatedModel(chance: Chance, ledger: Ledger) {
  const tasks = Array.from({ length: TASKS }, (_, index) => ({
    goal: `Job ${index + 1}`,
    depends_on: index > 0 && chance.percent(20, `depends ${index}`) ? [chance.below(index, `on ${index}`) + 1] : [],
    role: chance.percent(12, `leads ${index}`) ? 'architect' : 'worker',
  }));

  function corrections(): Move {
    const denied = ledger.denied().filter((task) => !task.includes('.') && chance.percent(70, `corrects ${task}`));
    if (denied.length === 0) return { text: 'Done.' };
    return delegate(...denied.map((task) => ({ goal: `Mend task ${task}`, corrects: Number(task) })));
  }

  function work({ task, request }: Asker): Move[] {
    const change = (step: number) => {
      const anchor = ANCHORS[chance.below(ANCHORS.length, `anchor ${task} ${step}`)]!;
      const file = FILES[chance.below(FILES.length, `file ${task} ${step}`)]!;
      return edit(file, anchor, `edit ${task}/${step}\n${anchor}`);
    };
    if (chance.percent(6, `doomed ${task}`)) return [change(1), failure];
    const second = request.tools.includes('delegate') ? delegate('One half', 'The other half') : change(2);
    return [change(1), second, change(3), report(), change(4)];
  }

  const script = agentsScript({
    architect: [delegate(...tasks), corrections],
    workers: work,
    reviewers: () => [chance.percent(20) ? review('request_changes', 'One more line.') : review()],
  });
  return (request: SeenRequest) => {
    const asker = askerOf(request);
    ledger.asked(asker);
    if (asker.duty === 'architect' || !chance.percent(10)) return script(request);
    ledger.counts.failures++;
    return failure;
  };
}
