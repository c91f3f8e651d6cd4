import assert from 'node:assert/strict';
import {
  resolveSettings,
  sensitiveIn,
  type Settings,
} from '../../../../src/extension/modules/chat/backend/project/settings';

const resolve = (user: Settings, project: Settings, consented = true) =>
  resolveSettings({ user, project, default: {} }, consented ? sensitiveIn(project)?.hash : undefined);

describe('resolveSettings', () => {
  it("puts the user's before the project's, and those before the defaults", () => {
    const layers = {
      user: { maxSteps: 1 },
      project: { maxSteps: 2, maxTokens: 2 },
      default: { maxTokens: 3, maxMinutes: 3 },
    };
    assert.deepEqual(resolveSettings(layers, undefined), {
      values: { maxSteps: 1, maxTokens: 2, maxMinutes: 3 },
      withheld: [],
    });
  });

  it('withholds what needs consent, and reports only what would have applied', () => {
    const project: Settings = { provider: 'openai', model: 'm', verify: 'a', allowedCommands: ['b'] };
    const { values, withheld, sensitive } = resolve({ verify: 'mine' }, { ...project, maxSteps: 2 }, false);
    assert.deepEqual(values, { verify: 'mine', maxSteps: 2 });
    assert.deepEqual(withheld, ['provider', 'model', 'allowedCommands']);
    assert.deepEqual(sensitive?.values, project);
  });

  it('takes a blank setting as not given', () => {
    const project = { verify: 'a', allowedCommands: ['b'] };
    assert.deepEqual(resolve({ verify: ' ', allowedCommands: [], model: undefined }, project).values, project);
  });

  const theirs: Settings = { provider: 'openai', baseUrl: 'http://theirs.test', model: 'm', contextTokens: 9 };
  const pairings: [name: string, user: Settings, project: Settings, values: Settings][] = [
    ["uses the project's server if the user names none", { model: 'x' }, theirs, { ...theirs, model: 'x' }],
    ["never redirects the user's provider", { provider: 'openai' }, theirs, { provider: 'openai' }],
    [
      "never gives the user's address a provider",
      { baseUrl: 'http://mine.test' },
      theirs,
      { baseUrl: 'http://mine.test' },
    ],
    ["uses the project's model on the same server", { provider: 'openai', baseUrl: theirs.baseUrl }, theirs, theirs],
    [
      'uses a model that names no server on any',
      { provider: 'openai' },
      { model: 'm' },
      { provider: 'openai', model: 'm' },
    ],
    [
      "gives an address alone the provider that reads no other's key",
      {},
      { baseUrl: theirs.baseUrl },
      { provider: 'openai-compatible', baseUrl: theirs.baseUrl },
    ],
  ];
  for (const [name, user, project, values] of pairings) {
    it(name, () => assert.deepEqual(resolve(user, project).values, values));
  }
});
