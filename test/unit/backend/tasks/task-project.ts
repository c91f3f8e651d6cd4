import type { RunOptions } from '../../../../src/extension/modules/chat/backend';
import type { Node } from '../../../support/folders';
import { agentsScript, type AgentsPlay } from '../../../support/tasks';
import { Project, serveModel } from '../../../support/workspace';

/** A project's files with the workflow `two`, whose second phase must change `built.txt` at its first attempt. */
export const twoPhases = {
  '.greenroom/workflows/two.json': JSON.stringify({
    phases: [
      { name: 'plan', prompt: 'Plan.' },
      { name: 'build', prompt: 'Build.', retries: 0, deliverables: ['built.txt'] },
    ],
  }),
};

/** A reply that does not come. */
export const never = () => new Promise<never>(() => {});

/** A project whose agents do what `play` says. */
export async function taskProject(play: AgentsPlay, tree: Record<string, Node> = {}) {
  const project = await Project.open(tree);
  const server = await serveModel(agentsScript(play));
  const options: RunOptions = { model: server.access() };
  const tasks = () => project.workspace.tasks.list(project.session);
  return {
    project,
    server,
    options,
    tasks,
    send: (more: Partial<RunOptions> = {}) =>
      project.workspace.runs.send(project.session, { text: 'Split it.' }, { ...options, ...more }),
    stages: async () => (await tasks()).map(({ id, status, stage, detail }) => `${id} ${status} ${stage}: ${detail}`),
  };
}
