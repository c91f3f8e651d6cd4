import type { Workspace } from '../../backend';
import type { Commands, Target } from '../commands/commands';
import type { WindowParts } from '../commands/parts';
import { pick } from '../commands/picker';
import { saveStagedEdits } from '../files/tabs';
import { notify, showLog, withProgress } from '../notifications';
import { age, counted } from '../wording';
import { openComparison, type ComparedPoint } from './comparison';
import { askRestore } from './restore-preview';

const none = 'There are no sessions yet.';
const inWhichSession = { question: 'In which session?', none };

/** Going back to a checkpoint, forking, and comparing. */
export function timeTravelCommands({ window, picker, chat }: WindowParts): Commands {
  async function askCheckpoint(target: Target): Promise<string | undefined> {
    const session = await picker.session(target, inWhichSession);
    if (session === undefined) return undefined;
    const points = await checkpointsOf(await window.workspace(), session);
    const need = { question: 'Restore which checkpoint? A preview follows.', none: 'This session has no checkpoints.' };
    return (await pick(points, need, (point) => point))?.id;
  }

  async function stageReversal({ history }: Workspace, session: string, checkpoint: string): Promise<void> {
    const { staged, explanations } = await withProgress('Staging the reversal', () =>
      history.stageReversal(checkpoint),
    );
    for (const explanation of explanations) window.log.warn(explanation);
    const review = { title: 'Review', command: 'greenroom.reviewChanges', argument: { session } };
    const done = `Restored the checkpoint of ${await window.nameOf(session)}, and staged the reversal of ${counted(staged.length, 'file')}.`;
    if (explanations.length === 0) notify('info', done, review);
    else notify('warning', [done, ...explanations.slice(0, 3)].join(' '), review, showLog);
  }

  return {
    async restoreCheckpoint(target) {
      const workspace = await window.trustedWorkspace();
      const checkpoint = target.checkpoint ?? (await askCheckpoint(target));
      if (checkpoint === undefined) return;
      const preview = await workspace.history.previewRestore(checkpoint);
      const { session, label } = preview;
      const choice = await askRestore(preview);
      if (choice === undefined) return;
      if (choice === 'compare') {
        await openComparison(workspace.history, { id: session, label: 'Now' }, { id: checkpoint, label });
        const back = { title: 'Restore…', command: 'greenroom.restoreCheckpoint', argument: { checkpoint } };
        notify('info', 'The checkpoint has not been restored yet.', back);
        return;
      }
      // The checkpoint that a restore makes of the present then has the typing too.
      await saveStagedEdits(session);
      await workspace.checkpoints.restore(checkpoint);
      window.select(session);
      if (choice === 'restore-and-reverse') await stageReversal(workspace, session, checkpoint);
      else
        notify(
          'info',
          `Restored the conversation and staged changes of ${await window.nameOf(session)}. A new checkpoint holds what they replaced.`,
        );
    },

    async forkSession(target) {
      const { history } = await window.trustedWorkspace();
      const point =
        target.place ?? target.checkpoint ?? (await picker.session(target, { question: 'Fork which session?', none }));
      if (point === undefined) return;
      window.select(await history.fork(point));
      await chat.focus();
    },

    async compareCheckpoints(target) {
      const workspace = await window.workspace();
      const session = await picker.session(target, inWhichSession);
      if (session === undefined) return;
      const checkpoints = await checkpointsOf(workspace, session);
      const need = { question: 'Compare which checkpoint?', none: 'This session has no checkpoints.' };
      const first =
        checkpoints.find(({ id }) => id === target.checkpoint) ?? (await pick(checkpoints, need, (point) => point));
      if (!first) return;
      const points = [{ id: session, label: 'Now', description: 'the session as it is' }, ...checkpoints];
      const others = points.filter((point) => point !== first);
      const second = await pick(others, { ...need, question: `Compare "${first.label}" with what?` }, (point) => point);
      if (!second) return;
      const [older, newer] = points.indexOf(first) > points.indexOf(second) ? [first, second] : [second, first];
      await openComparison(workspace.history, older, newer);
    },

    async compareSessions(target) {
      const { sessions, history } = await window.workspace();
      const session = await picker.session(target, { question: 'Compare which session?', none });
      if (session === undefined) return;
      const { title } = await sessions.get(session);
      const other = await picker.anySession({
        fits: ({ id, status }) => id !== session && status !== 'damaged',
        question: `Compare "${title}" with which session?`,
        none: 'There is no other session to compare with. Fork Session makes one.',
      });
      if (other === undefined) return;
      const from = { id: other, label: (await sessions.get(other)).title };
      await openComparison(history, from, { id: session, label: title });
    },
  };
}

/** Newest first. */
async function checkpointsOf(
  workspace: Workspace,
  session: string,
): Promise<(ComparedPoint & { description: string })[]> {
  return (await workspace.checkpoints.list(session))
    .map(({ id, label, reason, createdAt }) => ({ id, label, description: `${reason} · ${age(createdAt)}` }))
    .reverse();
}
