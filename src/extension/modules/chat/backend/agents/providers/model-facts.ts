/* What is known of a model before it is asked anything: what its server says, and else what the catalogue does. */
import { setMaxListeners } from 'node:events';
import { GreenroomError, parseJson } from '../../../../../../shared/errors';
import type { ModelAccess, ServerAccess } from '../../events/messages';
import { NetworkFailure } from '../../system/network';
import { isLocalHost } from '../../system/network-settings';
import { cataloguedFacts } from './catalogue';
import { bearer, checkedFetch, endpointOf } from './endpoint';
import { diagnose, SilentServer } from './failures';
import { factsFromOwnApi, known, readList, type AskServer, type ListEntry } from './model-lists';
import { untilAborted, type ListedModel, type ModelFacts } from './model';

/** The longest that a run, or a list that has arrived, waits for facts. */
const LEARNING_MS = 2000;
const REMEMBERED_MS = 600_000;

/** What can be shown in a row and kept in a setting. */
const usableId = /^\P{C}{1,200}$/u;

/** A server's models, sorted by id. Rejects with `model` if it gives no list in time, and says why. */
export async function listModels(access: ServerAccess, timeoutMs = 20_000): Promise<ListedModel[]> {
  const server = new ListingServer(access);
  const signal = AbortSignal.timeout(timeoutMs);
  const entries = await server.list(signal).catch((error: unknown) => {
    const asked = { label: server.baseUrl, model: '', apiKey: server.apiKey, hasAnswered: false };
    const { reason, advice, likelyUrl } = diagnose(signal.aborted ? new SilentServer() : error, asked);
    const hint = error instanceof NetworkFailure ? advice : likelyUrl && `Try ${likelyUrl}.`;
    throw new GreenroomError('model', hint ? `${reason}. ${hint}` : `${reason}.`);
  });
  const usable = new Map(entries.filter(({ id }) => usableId.test(id)).map((entry) => [entry.id, entry]));
  const { compare } = new Intl.Collator('en', { numeric: true });
  const sorted = [...usable.values()].sort((a, b) => compare(a.id, b.id));
  const ask = server.ownApi(AbortSignal.timeout(LEARNING_MS));
  return Promise.all(sorted.map(async (entry) => ({ id: entry.id, facts: await server.factsOf(entry, ask) })));
}

/** All that can be learnt of a model in `timeoutMs`. It never rejects: a request to the model will say what is wrong. */
export async function learnFacts(access: ModelAccess, timeoutMs = LEARNING_MS): Promise<ModelFacts> {
  const { provider } = access;
  if (provider === 'demo' || provider === 'editor' || provider === 'agent') return {};
  try {
    const server = new ListingServer({ ...access, provider });
    const signal = AbortSignal.timeout(timeoutMs);
    const entries = await untilAborted(signal, () => server.list(signal)).catch(() => []);
    return await server.factsOf(entryFor(access.model.trim(), entries), server.ownApi(signal));
  } catch {
    return {};
  }
}

/** Spares each turn the download of a distant server's list. A local one is always asked, since its user may reload a model. */
export class RememberedFacts {
  private last?: { readonly key: string; readonly until: number; readonly facts: Promise<ModelFacts> };

  of(access: ModelAccess): Promise<ModelFacts> {
    if (isLocalServer(access)) return learnFacts(access);
    const key = JSON.stringify([access.provider, access.baseUrl, access.model, access.apiKey]);
    if (this.last?.key !== key || this.last.until < Date.now()) {
      this.last = { key, until: Date.now() + REMEMBERED_MS, facts: learnFacts(access) };
    }
    return this.last.facts;
  }
}

/** Tells whether the model's server is on this machine or the user's own network. */
export function isLocalServer({ baseUrl = '' }: Pick<ModelAccess, 'baseUrl'>): boolean {
  return URL.canParse(baseUrl) && isLocalHost(new URL(baseUrl));
}

function entryFor(model: string, entries: readonly ListEntry[]): ListEntry {
  const named = (id: string): ListEntry | undefined => entries.find((entry) => entry.id === id);
  // Ollama fills in the tag, and a llama.cpp with one model answers to any name.
  const only = entries.length === 1 && entries[0]?.owner === 'llamacpp' ? entries[0] : undefined;
  return named(model) ?? named(`${model}:latest`) ?? only ?? { id: model, facts: {} };
}

/** A server, as far as it tells of its models. */
class ListingServer {
  readonly baseUrl: string;
  readonly apiKey: string;

  constructor(private readonly access: ServerAccess) {
    ({ baseUrl: this.baseUrl, apiKey: this.apiKey } = endpointOf({ ...access, model: '' }));
  }

  async list(signal: AbortSignal): Promise<ListEntry[]> {
    const isAnthropic = this.access.provider === 'anthropic';
    // Anthropic's list comes in pages, of 20 unless more are asked for.
    const response = await checkedFetch(`${this.baseUrl}/models${isAnthropic ? '?limit=1000' : ''}`, {
      headers: isAnthropic ? { 'x-api-key': this.apiKey, 'anthropic-version': '2023-06-01' } : bearer(this.apiKey),
      signal,
    });
    const entries = readList(parseJson(await response.text()));
    // A parser's own message would quote a piece of the body, which may be a piece of the key.
    if (!entries) throw new Error('not a list of models');
    return entries;
  }

  /** The API that lies beside /v1. Each question is put once, however many models it is asked for. */
  ownApi(signal: AbortSignal): AskServer {
    // Each model may add a request. With 0 for "no limit", `fetch` fails on Node 20.
    setMaxListeners(Infinity, signal);
    const answers = new Map<string, Promise<unknown>>();
    const ask = async (path: string, body: string | undefined): Promise<unknown> => {
      const headers = { 'content-type': 'application/json', ...bearer(this.apiKey) };
      const url = this.baseUrl.replace(/\/v1$/, '') + path;
      const init = { method: body ? 'POST' : 'GET', headers, body, signal };
      return untilAborted(signal, async () => (await checkedFetch(url, init)).json());
    };
    return (path, body) => {
      const key = JSON.stringify([path, body]);
      const answer = answers.get(key) ?? ask(path, body && JSON.stringify(body)).catch(() => undefined);
      answers.set(key, answer);
      return answer;
    };
  }

  async factsOf(entry: ListEntry, ask: AskServer): Promise<ModelFacts> {
    // A distant server with hundreds of models must not be asked about each on a guess.
    const mayHaveOwnApi = isLocalServer(this) || entry.owner === 'llamacpp' || entry.owner === 'library';
    const facts: ModelFacts = {
      ...(await cataloguedFacts(new URL(this.baseUrl), entry.id)),
      ...known(entry.facts),
      ...known(mayHaveOwnApi ? await factsFromOwnApi(entry, ask) : {}),
    };
    // A server that lets a reply fill the window has no limit of its own, and would refuse a request for that much.
    const { contextTokens = Infinity, outputTokens = 0 } = facts;
    return outputTokens < contextTokens ? facts : known({ ...facts, outputTokens: undefined });
  }
}
