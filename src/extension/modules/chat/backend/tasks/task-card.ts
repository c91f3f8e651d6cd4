/* A task's card. Every heading and label is Greenroom's; what anyone else wrote is escaped, quoted or fenced. */
import { callKinds, isCallKind } from '../../../../../shared/gates';
import { blockQuote, codeBlock, escapeMarkdown } from '../../../../../shared/markdown';
import { costInWords } from '../../../../../shared/wording';
import { agentTitle } from '../agents/hosting/known-agents';
import type { TaskReport, TaskReview } from '../events/tasks';
import { reviewerName } from './agent-tree';
import { agentsOf, isoTime, type TaskNode, type TracedAgent } from './task-tree';
import type { TaskView } from './views';

const VERDICTS: Record<TaskReview['verdict'], string> = {
  approve: 'approved',
  request_changes: 'asked for changes',
  none: 'gave no verdict',
};

/** All that a person needs to judge a task, as Markdown. `patch` is that of its worker's changes. */
export function taskCard(node: TaskNode, view: TaskView, patch: string): string {
  const blocks = [
    `# Task ${view.id}: ${escapeMarkdown(view.title)}`,
    summaryOf(view),
    ...passage('Why it was not merged', view.stage === 'denied' ? undefined : node.task.end?.reason),
    ...section('Input', inputOf(node, view)),
    ...section('Expected output', expectedOutputOf(node)),
    ...(node.worker ? workOf(node, node.worker) : section('Report', [absenceOf(node)])),
    ...section('Decision', decisionOf(node, view)),
    ...section('Changes', changesOf(view, patch)),
  ];
  return `${blocks.join('\n\n')}\n`;
}

function summaryOf(view: TaskView): string {
  const { inputTokens, outputTokens, cost } = view.usage;
  return fields([
    ['Status', `${view.status}, ${view.detail}`],
    ['Owner', view.owner],
    ['Role', view.role],
    ['Agent', view.agent && agentTitle(view.agent)],
    ['Reviewing agent', view.reviewAgent && agentTitle(view.reviewAgent)],
    ['Phase', view.phase],
    ['Part of', view.parent && `task ${view.parent}`],
    ['Corrects', view.corrects && `task ${view.corrects}`],
    ['Corrected by', view.correctedBy && `task ${view.correctedBy}`],
    ['Created', view.createdAt],
    ['Started', view.startedAt],
    ['Ended', view.endedAt],
    ['Tokens', view.worker && `${inputTokens} in, ${outputTokens} out`],
    ['Cost', cost === undefined ? undefined : costInWords(cost)],
  ]);
}

function inputOf({ task }: TaskNode, { dependsOn }: TaskView): string[] {
  return [
    ...passage('Goal', task.goal),
    ...passage('Scope', task.scope),
    ...passage('What it must correct', task.corrects?.because),
    ...(dependsOn.length > 0 ? [`**Depends on** ${dependsOn.map((id) => `task ${id}`).join(', ')}`] : []),
  ];
}

function expectedOutputOf({ task: { deliverables, evidence, checks, approver } }: TaskNode): string[] {
  return [
    ...passage('Deliverables', deliverables),
    ...passage('Evidence', evidence),
    fields([
      ['Must change', checks?.files.join(', ')],
      ['Must end so that', checks?.verify && `the verify command ${checks.verify}`],
      ['Needs the approval of', approver === 'person' ? 'a person' : 'the reviewer, or else a person'],
    ]),
  ];
}

function absenceOf({ task }: TaskNode): string {
  if (!task.end) return 'Its worker has not started.';
  return task.startedAt === undefined ? 'It never started.' : "Its worker's session has been deleted.";
}

function workOf(node: TaskNode, worker: TracedAgent): string[] {
  const report = worker.state.assignment?.report;
  return [
    ...section('Report', report ? claimsOf(report) : ['The worker has not handed in a report of these changes.']),
    ...section('Commands that really ran', report ? commandsOf(report) : []),
    ...section('Verify', checkOf(worker)),
    ...section('Review', reviewsOf(node, worker)),
    ...section('Restarts', restartsOf(node)),
  ];
}

function claimsOf({ changes, decisions, evidence, deviations }: TaskReport): string[] {
  return [
    "These are the worker's own words.",
    ...passage('Changes', changes),
    ...passage('Technical decisions', decisions),
    ...passage('Evidence', evidence),
    ...passage('Deviations', deviations),
  ];
}

function commandsOf({ commands }: TaskReport): string[] {
  if (commands.length === 0) return ['The worker ran no command, whatever its report says.'];
  return [
    'Greenroom recorded these, oldest first. The worker cannot change the list.',
    ...commands.flatMap(({ command, exitCode }) => [
      exitCode === undefined ? '**Cut off, with no exit code**' : `**Exit code ${exitCode}**`,
      codeBlock(command),
    ]),
  ];
}

function checkOf({ state }: TracedAgent): string[] {
  const check = state.assignment?.check;
  if (!check) return ['No verify command has run on these changes.'];
  return [
    check.passed ? '**Passed**' : '**Failed**',
    codeBlock(check.command),
    'Output:',
    codeBlock(check.output.trimEnd()),
  ];
}

function reviewsOf({ above, task }: TaskNode, { state, milestones }: TracedAgent): string[] {
  const name = reviewerName([...above, task.number]);
  const rounds = milestones.filter((event) => event.type === 'review-submitted');
  return [
    ...rounds.flatMap(({ review, at }, index) => [
      `**Round ${index + 1}: ${name} ${VERDICTS[review.verdict]}** (${isoTime(at)})`,
      ...(review.comments.trim() ? [blockQuote(review.comments)] : []),
    ]),
    ...(state.assignment?.review ? [] : ['The changes as they are now have not been reviewed.']),
  ];
}

function restartsOf(node: TaskNode): string[] {
  const items = agentsOf(node).flatMap(({ state, milestones }) =>
    milestones
      .filter((event) => event.type === 'agent-restarted')
      .map(({ at, reason }) => `- ${isoTime(at)}, ${escapeMarkdown(`${state.assignment?.agent ?? ''}: ${reason}`)}`),
  );
  return items.length > 0 ? [items.join('\n')] : [];
}

function decisionOf({ task, worker }: TaskNode, { approval, gate: id }: TaskView): string[] {
  if (approval) {
    const { approved, by, at, hash, comment } = approval;
    const answer = fields([
      [approved ? 'Approved by' : 'Denied by', by],
      ['Date', at],
      ['Hash of what was shown', hash],
    ]);
    return [answer, ...passage('Comment', comment)];
  }
  const gate = worker?.state.gate;
  if (id === undefined || !gate) return [task.end ? 'It ended without one.' : 'There is none yet.'];
  if (gate.kind === 'question') return [`There is none yet. At gate ${id}, the worker asks:`, codeBlock(gate.subject)];
  if (isCallKind(gate.kind)) {
    const { verb, thing } = callKinds[gate.kind];
    return [`There is none yet. At gate ${id}, the worker asks to ${verb} this ${thing}:`, codeBlock(gate.subject)];
  }
  const question = fields([
    ['Gate', id],
    ['Hash of what is shown', gate.hash],
  ]);
  return ['It is waiting for approval. Approving stages its changes for review, and writes no file.', question];
}

/** A merged task still has its paths when its worker, and so its patch, has been deleted. */
function changesOf({ changed }: TaskView, patch: string): string[] {
  const paths = changed.length > 0 ? [changed.map((path) => `- ${escapeMarkdown(path, ' ↵ ')}`).join('\n')] : [];
  const blocks = [...paths, ...(patch === '' ? [] : [codeBlock(patch.replace(/\n$/, ''), 'diff')])];
  return blocks.length > 0 ? blocks : ['There are none.'];
}

function section(heading: string, blocks: readonly string[]): string[] {
  return blocks.length > 0 ? [`## ${heading}`, ...blocks] : [];
}

function passage(label: string, text: string | undefined): string[] {
  return text?.trim() ? [`**${label}**`, blockQuote(text)] : [];
}

function fields(entries: readonly (readonly [string, string | undefined])[]): string {
  return entries.flatMap(([name, text]) => (text ? [`- **${name}:** ${escapeMarkdown(text)}`] : [])).join('\n');
}
