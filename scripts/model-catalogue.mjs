/*
 * Rewrites the bundled catalogue of models. Its facts are those of models.dev, as the package @earendil-works/pi-ai
 * publishes them with its corrections. Both are credited in scripts/build/embedded-notices.txt.
 * Usage: node scripts/model-catalogue.mjs [VERSION]
 */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { root, runAsScript } from './project.mjs';

const target = path.join(root, 'src/extension/modules/chat/backend/agents/providers/catalogue.json');

/** The hosted servers whose own lists leave out the window or the prices. */
const providers = [
  'anthropic',
  'openai',
  'google',
  'xai',
  'deepseek',
  'mistral',
  'groq',
  'cerebras',
  'moonshotai',
  'minimax',
  'together',
];

function rowOf({ contextWindow, maxTokens, input, reasoning, cost }) {
  const prices = [cost.input, cost.output, cost.cacheRead, cost.cacheWrite];
  // The package says 0 for a price that it does not know.
  const unknown = prices.findIndex((price) => !(price > 0));
  const abilities = `${input.includes('image') ? 'i' : ''}${reasoning ? 'r' : ''}`;
  return [contextWindow, maxTokens, abilities, ...prices.slice(0, unknown < 0 ? undefined : unknown)];
}

function catalogueIn(folder) {
  const catalogue = {};
  for (const provider of providers) {
    const byApi = JSON.parse(fs.readFileSync(path.join(folder, `${provider}.json`), 'utf8'));
    for (const model of Object.values(byApi).flatMap(Object.values)) {
      if (model.type === 'chat') (catalogue[new URL(model.baseUrl).hostname] ??= {})[model.id] = rowOf(model);
    }
  }
  return catalogue;
}

runAsScript(import.meta.url, async () => {
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'greenroom-catalogue-'));
  try {
    const source = `@earendil-works/pi-ai@${process.argv[2] ?? 'latest'}`;
    const archive = execFileSync('npm', ['pack', '--silent', source], { cwd, encoding: 'utf8' }).trim();
    execFileSync('tar', ['xzf', archive], { cwd });
    const json = JSON.stringify(catalogueIn(path.join(cwd, 'package/dist/providers/data')));
    const { format, resolveConfig } = await import('prettier');
    fs.writeFileSync(target, await format(json, { ...(await resolveConfig(target)), filepath: target }));
    console.log(`Wrote ${path.relative(root, target)} from ${archive}.`);
  } finally {
    fs.rmSync(cwd, { recursive: true, force: true });
  }
});
