import type { RunOptions } from '../../../../../src/extension/modules/chat/backend';
import type { Step } from '../../../../support/model-server';
import { serveModel, type Call, type Project } from '../../../../support/workspace';

export const decide = (title: string, more: object = {}): Call => ({
  tool: 'record_decision',
  args: { title, choice: 'This way', reasoning: 'It is simpler', ...more },
});

export const command = (line: string): Call => ({
  tool: 'run_command',
  args: { command: line, outside_sandbox: true },
});

/** Sends `text` to the project's session, has the model take `steps`, and gives the requests that it saw. */
export async function play(project: Project, text: string, steps: Step[], options: Partial<RunOptions> = {}) {
  const server = await serveModel((_, index) => steps[index] ?? { text: 'Done.' });
  await project.workspace.runs.send(project.session, { text }, { model: server.access(), ...options });
  return server.requests;
}

/** A turn in which the agent makes `calls`. */
export function turn(project: Project, text: string, ...calls: Call[]) {
  return play(project, text, calls.length > 0 ? [{ calls }] : []);
}

/** Moves the project on to a new session, and gives the one that it leaves. */
export async function nextSession(project: Project) {
  const left = project.session;
  project.session = await project.workspace.sessions.create();
  return left;
}

/** Moves the project on to a fork, and gives the session that it leaves. */
export async function nextFork(project: Project, point = project.session) {
  const left = project.session;
  project.session = await project.workspace.history.fork(point);
  return left;
}

export const checkpoint = (project: Project) => project.workspace.checkpoints.create(project.session);
