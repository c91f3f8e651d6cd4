/* What a request took, in tokens and in money. */
import type { Usage } from '../../events/messages';
import type { ModelFacts, ModelResponse } from '../providers/model';
import { tokensOf } from './tokens';

const TOKENS_PER_PRICE = 1_000_000;

/** The tokens of a response and of its request, which is taken to have had `estimatedInput` if the server did not count. */
export function tokensSpentOn({ usage, parts }: ModelResponse, estimatedInput: number): number {
  const output = usage.outputTokens || tokensOf({ role: 'user', text: JSON.stringify(parts) });
  return (usage.inputTokens || estimatedInput) + output;
}

/** `usage` with its cost, if that can be known. A cost that the server stated stands, since it is what was billed. */
export function pricedUsage(usage: Usage, prices: ModelFacts['prices']): Usage {
  const { inputTokens, outputTokens, cachedTokens = 0, cacheWriteTokens = 0, cost } = usage;
  if (cost !== undefined || !prices || inputTokens + outputTokens === 0) return usage;
  const { input, output, cacheRead = input, cacheWrite = input } = prices;
  const uncached = Math.max(0, inputTokens - cachedTokens - cacheWriteTokens);
  const total = uncached * input + cachedTokens * cacheRead + cacheWriteTokens * cacheWrite + outputTokens * output;
  return { ...usage, cost: total / TOKENS_PER_PRICE };
}
