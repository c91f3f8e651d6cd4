import * as z from 'zod';
import { GreenroomError } from '../../model/errors';
import type { ServerAccess } from '../../model/model-choice';
import { anthropicUrl } from './anthropic';
import { diagnose } from './diagnose';
import { endpointOf } from './endpoint';
import { SilentServer } from './failure';
import { bearer, checkedFetch } from './http';
import { openAiUrl } from './openai';

const defaultUrls = { openai: openAiUrl, anthropic: anthropicUrl, 'openai-compatible': undefined };

const entriesSchema = z.array(z.object({ id: z.string().trim() }));
const listSchema = z.union([z.object({ data: entriesSchema }).transform(({ data }) => data), entriesSchema]);

/** What can be shown in a row and kept in a setting. */
const usableId = /^\P{C}{1,200}$/u;

/** The ids of a server's models, sorted. Rejects with `model` if it gives no list in time, and says why. */
export async function listModels(access: ServerAccess, timeoutMs = 20_000): Promise<string[]> {
  const { baseUrl, apiKey } = endpointOf({ ...access, model: '' }, defaultUrls[access.provider]);
  const { path, headers } = requestFor(access.provider, apiKey);
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const response = await checkedFetch(baseUrl + path, { headers, signal });
    const ids = new Set(idsIn(await response.text()).filter((id) => usableId.test(id)));
    return [...ids].sort(new Intl.Collator('en', { numeric: true }).compare);
  } catch (error) {
    const asked = { label: baseUrl, model: '', apiKey, hasAnswered: false };
    throw new GreenroomError('model', `${diagnose(signal.aborted ? new SilentServer() : error, asked).reason}.`);
  }
}

function requestFor(
  provider: ServerAccess['provider'],
  apiKey: string,
): { path: string; headers: Record<string, string> } {
  if (provider === 'anthropic') {
    // Its list comes in pages, of 20 unless more are asked for.
    return { path: '/models?limit=1000', headers: { 'x-api-key': apiKey, 'anthropic-version': '2023-06-01' } };
  }
  return { path: '/models', headers: bearer(apiKey) };
}

function idsIn(body: string): string[] {
  try {
    return listSchema.parse(JSON.parse(body)).map(({ id }) => id);
  } catch {
    // The parser's own message quotes a piece of the body, which may be a piece of the key.
    throw new Error('not a list of models');
  }
}
