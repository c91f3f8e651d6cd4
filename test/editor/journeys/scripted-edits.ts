import { startModelServer, type ModelServer, type Step } from '../../support/model-server';

/** A model that plays what a test puts in `steps`, then says "Done.", and the settings that choose it. */
export async function startScriptedModel() {
  const steps: Step[] = [];
  const server: ModelServer = await startModelServer(() => steps.shift() ?? { text: 'Done.' });
  const settings = {
    'greenroom.provider': 'openai-compatible',
    'greenroom.model': 'scripted',
    'greenroom.baseUrl': server.url,
  };
  return { steps, server, settings };
}

/** A step that reads `path` and makes each replacement in it. */
export function edit(path: string, ...replacements: [from: string, to: string][]): Step {
  const edits = replacements.map(([old_text, new_text]) => ({ tool: 'edit_file', args: { path, old_text, new_text } }));
  return { calls: [{ tool: 'read_file', args: { path } }, ...edits] };
}
