import type { RunOptions, Workspace } from '../../src/extension/modules/chat/backend';
import type { SeenRequest, Step } from './model-server';
import type { Call } from './workspace';

/** One entry of `delegate`'s list. */
export interface TaskInput {
  goal: string;
  scope?: string;
  deliverables?: string;
  evidence?: string;
  depends_on?: number[];
  role?: string;
  agent?: string;
  corrects?: number;
}

/** A string stands for a task with that goal. */
export const delegate = (...tasks: (string | TaskInput)[]): Call => ({
  tool: 'delegate',
  args: { tasks: tasks.map((task) => (typeof task === 'string' ? { goal: task } : task)) },
});

export const report = (
  fields: Partial<Record<'changes' | 'decisions' | 'evidence' | 'deviations', string>> = {},
): Call => ({
  tool: 'submit_report',
  args: { changes: 'As asked.', decisions: 'None.', evidence: 'None.', deviations: 'None.', ...fields },
});

export const review = (verdict: 'approve' | 'request_changes' = 'approve', comments = 'Looks right.'): Call => ({
  tool: 'submit_review',
  args: { verdict, comments },
});

/** Who sent a request. */
export interface Asker {
  duty: 'architect' | 'worker' | 'reviewer';
  /** Such as `2` or `2.1`. Empty for the architect. */
  task: string;
  /** The first message, which for a worker or a reviewer holds the task's goal. */
  brief: string;
  /** How many replies this agent has been given before. */
  turn: number;
  request: SeenRequest;
}

export function askerOf(request: SeenRequest): Asker {
  const { tools, messages } = request;
  const duty = tools.includes('submit_review') ? 'reviewer' : tools.includes('submit_report') ? 'worker' : 'architect';
  const brief = messages[0]?.text ?? '';
  const task = duty === 'architect' ? '' : /^# Task ([\d.]*\d)/m.exec(brief)![1]!;
  return { duty, task, brief, turn: messages.filter(({ role }) => role === 'assistant').length, request };
}

/** One reply: a whole step, one call, or several calls. A function is asked anew when a request is repeated. */
export type Move = Step | Call | Call[] | ((asker: Asker) => Move | Promise<Move>);

/** The moves of each task's agent: by the task's id, or worked out from who asks. */
export type Moves = Record<string, Move[]> | ((asker: Asker) => Move[] | undefined);

/** What a session's agents do. Out of moves, the architect says "Done.", a worker reports, and a reviewer approves. */
export interface AgentsPlay {
  architect?: Move[];
  workers?: Moves;
  /** Every round of review has a new reviewer, who starts at the first move. */
  reviewers?: Moves;
}

/** A script for `serveModel`. It keeps no state, so it answers a request in the same way after a crash. */
export function agentsScript({ architect = [], workers = {}, reviewers = {} }: AgentsPlay) {
  const movesOf = (moves: Moves, asker: Asker) => (typeof moves === 'function' ? moves(asker) : moves[asker.task]);
  return (request: SeenRequest): Promise<Step> => {
    const asker = askerOf(request);
    switch (asker.duty) {
      case 'architect':
        return stepOf(architect[asker.turn] ?? { text: 'Done.' }, asker);
      case 'worker':
        return stepOf(movesOf(workers, asker)?.[asker.turn] ?? report(), asker);
      case 'reviewer':
        return stepOf(movesOf(reviewers, asker)?.[asker.turn] ?? review(), asker);
    }
  };
}

async function stepOf(move: Move, asker: Asker): Promise<Step> {
  if (typeof move === 'function') return stepOf(await move(asker), asker);
  if (Array.isArray(move)) return { calls: move };
  return 'tool' in move ? { calls: [move] } : move;
}

/** Approves the session's open gates and resumes it, until its run ends otherwise than by waiting. */
export async function approveAll(workspace: Workspace, session: string, options: RunOptions) {
  for (;;) {
    const gates = (await workspace.gates.list()).filter((gate) => gate.session === session);
    for (const { id } of gates) await workspace.gates.approve(id);
    const outcome = await workspace.runs.resume(session, options);
    if (outcome.status !== 'waiting') return outcome;
    if ((await workspace.sessions.get(session)).gate === undefined) throw new Error('The run waits at no gate.');
  }
}
