import type { RunOptions } from '../../../../../src/extension/modules/chat/backend';
import type { Node } from '../../../../support/folders';
import type { Script } from '../../../../support/model-server';
import { mcpConfig } from '../../../../support/tool-servers';
import { Project, serveModel, type Call } from '../../../../support/workspace';

/** A project whose agent has these servers, and may call all their tools. */
export async function withServers(servers: Record<string, object>, tree: Record<string, Node> = { 'a.txt': 'one\n' }) {
  const project = await Project.open(tree);
  const mcpConfigs = [mcpConfig(servers)];
  return {
    project,
    mcpConfigs,
    /** Has the agent make `calls` in one turn, and gives their results. */
    call: (...calls: Call[]) => project.attempt(calls, { mcpConfigs, allowedTools: ['mcp__*'] }),
    /** A run's options with this model, under which each call needs approval. */
    async scripted(script: Script, more: Partial<RunOptions> = {}) {
      const model = await serveModel(script);
      return { model, options: { model: model.access(), mcpConfigs, ...more } };
    },
  };
}

/** The errors that the chat shows as lines of their own. */
export async function errorsIn(project: Project) {
  return (await project.transcript()).flatMap((item) =>
    item.kind === 'notice' && item.level === 'error' ? [item.text] : [],
  );
}
