import type { ModelChoice } from '../../model/model-choice';

const ownVariable = 'GREENROOM_API_KEY';

// A compatible server has no usual variable: OPENAI_API_KEY was set for OpenAI, not for whoever runs that server.
const usualVariables = new Map<ModelChoice['provider'], string>([
  ['openai', 'OPENAI_API_KEY'],
  ['anthropic', 'ANTHROPIC_API_KEY'],
]);

/** Every environment variable that a key is read from. */
export const apiKeyVariables: readonly string[] = [ownVariable, ...usualVariables.values()];

/** The key in GREENROOM_API_KEY, else in the provider's usual variable. A blank variable counts as unset. */
export function apiKeyFromEnvironment(
  provider: ModelChoice['provider'],
  env: Readonly<Record<string, string | undefined>>,
): string | undefined {
  if (provider === 'editor' || provider === 'demo') return undefined;
  const usual = usualVariables.get(provider);
  const variables = usual === undefined ? [ownVariable] : [ownVariable, usual];
  return variables.map((name) => env[name]?.trim()).find(Boolean);
}
