/* The bundled facts of hosted models. `scripts/model-catalogue.mjs` writes catalogue.json, and says where they come from. */
import { known } from './model-lists';
import type { ModelFacts } from './model';

/** The window, the output limit, `i` if it takes images and `r` if it reasons, and the prices in the order of `ModelFacts`. */
type Row = readonly [number, number, string, number?, number?, number?, number?];

/** By a server's host, and then by a model's id. */
type Catalogue = Readonly<Record<string, Readonly<Record<string, Row>>>>;

/** These are the same wherever they are resold. An open model's window is whatever its server was started with. */
const closedModel = /^(claude-|gpt-(?!oss)|o\d|gemini-|grok-)/;

/** What the catalogue has on a model at a server. Prices are given only for the server that they were published for. */
export async function cataloguedFacts(server: URL, model: string): Promise<ModelFacts> {
  const catalogue = (await import('./catalogue.json', { with: { type: 'json' } })).default as unknown as Catalogue;
  const rowIn = (host: string, id: string): Row | undefined => {
    const rows = Object.hasOwn(catalogue, host) ? catalogue[host] : undefined;
    return rows && Object.hasOwn(rows, id) ? rows[id] : undefined;
  };
  // Gemini lists its models as `models/NAME`, and gateways as `MAKER/NAME`.
  const name = model.slice(model.lastIndexOf('/') + 1);
  const own = rowIn(server.hostname, model) ?? rowIn(server.hostname, name);
  if (own) return factsIn(own);
  if (!closedModel.test(name)) return {};
  const resold = Object.keys(catalogue)
    .map((host) => rowIn(host, name))
    .find(Boolean);
  return resold ? factsIn([resold[0], resold[1], resold[2]]) : {};
}

function factsIn([contextTokens, outputTokens, abilities, input, output, cacheRead, cacheWrite]: Row): ModelFacts {
  return {
    contextTokens,
    outputTokens,
    takesImages: abilities.includes('i'),
    reasons: abilities.includes('r'),
    ...(input !== undefined &&
      output !== undefined && { prices: { input, output, ...known({ cacheRead, cacheWrite }) } }),
  };
}
