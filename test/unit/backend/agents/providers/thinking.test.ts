import assert from 'node:assert/strict';
import {
  createModel,
  type ModelOptions,
} from '../../../../../src/extension/modules/chat/backend/agents/providers/create-model';
import type { httpProviders } from '../../../../../src/extension/modules/chat/backend/events/messages';
import type { Step } from '../../../../support/model-server';
import {
  assistantMessages,
  chatStream,
  enforcing,
  olderClaude,
  plainOpenAi,
  refuse,
  type Rule,
} from '../../../../support/server-rules';
import { ask, hello, readA, stored, useServers } from './asking';

const takesAll: Rule = () => undefined;

function useModels() {
  const start = useServers();
  /** Asks twice, and gives the last body that the server took, and how many it refused. */
  return async (provider: (typeof httpProviders)[number], name: string, options: ModelOptions, rule = takesAll) => {
    const { script, accepted } = enforcing(rule);
    const { server } = await start(provider, script);
    const model = createModel({ ...server.access(provider), model: name }, options, { attempts: 1 });
    await ask(model);
    await ask(model);
    return { body: accepted[1]!.body, refused: server.requests.length - accepted.length };
  };
}

describe('asking for thinking', () => {
  const start = useServers();
  const sent = useModels();
  const high = { effort: 'high' } as const;

  it('passes the effort on in the field of each protocol, and leaves it to the server if none is chosen', async () => {
    for (const effort of ['low', undefined] as const) {
      assert.deepEqual(
        [
          (await sent('anthropic', 'claude-opus-4-8', { effort })).body.output_config?.effort,
          (await sent('openai', 'gpt-5', { effort })).body.reasoning.effort,
          (await sent('openai-compatible', 'qwen3', { effort })).body.reasoning_effort,
        ],
        [effort, effort, effort],
      );
    }
  });

  it('asks for none of a model that is known not to reason', async () => {
    for (const provider of ['anthropic', 'openai', 'openai-compatible'] as const) {
      const { body } = await sent(provider, 'plain', { ...high, facts: { reasons: false } });
      assert.doesNotMatch(JSON.stringify(body), /thinking|reasoning|effort/);
    }
  });

  it('gets a summary and encrypted reasoning from a deployment with a name of its own', async () => {
    const { server } = await start('openai', ({ body }): Step => {
      const isAsked = body.reasoning?.summary && body.include?.includes('reasoning.encrypted_content');
      return { reasoning: isAsked ? 'Hm' : undefined, calls: [readA] };
    });
    const model = createModel({ ...server.access('openai'), model: 'team-prod' });
    const answer = await ask(model);
    await ask(model, [hello, ...stored(model, answer)]);
    assert.deepEqual([answer.deltas, server.requests[1]?.messages[1]?.reasoning], [[['reasoning', 'Hm']], 'Hm']);
  });

  it("learns that a deployment does not reason, and knows it of OpenAI's older models", async () => {
    assert.equal((await sent('openai', 'team-prod', high, plainOpenAi)).refused, 3);
    assert.equal((await sent('openai', 'gpt-4.1', high, plainOpenAi)).refused, 0);
  });

  it('keeps the effort and the encrypted reasoning where only summaries are refused', async () => {
    const unverified = refuse('Your organization must be verified to generate reasoning summaries.');
    const { body } = await sent('openai', 'o3', high, (seen) => (seen.body.reasoning.summary ? unverified : undefined));
    assert.deepEqual([body.reasoning, body.include], [{ effort: 'high' }, ['reasoning.encrypted_content']]);
  });

  it('gives an older Claude a budget in place of an effort, within its output limit', async () => {
    for (const [name, refusals] of Object.entries({ 'claude-haiku-4-5-20251001': 0, 'team-prod': 2 })) {
      const options = { ...high, facts: { outputTokens: 64_000 } };
      const { body, refused } = await sent('anthropic', name, options, olderClaude);
      assert.deepEqual(
        [body.thinking, body.max_tokens, refused],
        [{ type: 'enabled', budget_tokens: 16_384 }, 64_000, refusals],
      );
    }
    assert.equal((await sent('anthropic', 'claude-sonnet-4-20250514', {}, olderClaude)).body.thinking, undefined);
  });

  it('does without it where an older Claude cannot start to think in mid-turn', async () => {
    const late = refuse('When `thinking` is enabled, a final `assistant` message must start with a thinking block.');
    const rule: Rule = ({ body }) => (body.thinking ? late : undefined);
    assert.equal((await sent('anthropic', 'claude-sonnet-4-5', high, rule)).refused, 1);
  });

  it('asks Gemini for its thoughts, with the effort in the same field, since it refuses both fields', async () => {
    const both = refuse('Expected one of either reasoning_effort or custom thinking_config; found both.');
    const rule: Rule = ({ body }) => (body.extra_body && body.reasoning_effort ? both : undefined);
    const configOf = async (name: string, options: ModelOptions) =>
      (await sent('openai-compatible', `models/${name}`, options, rule)).body.extra_body.google.thinking_config;
    assert.deepEqual(await configOf('gemini-3-flash', {}), { include_thoughts: true });
    assert.deepEqual(await configOf('gemini-3-flash', high), { include_thoughts: true, thinking_level: 'high' });
    assert.deepEqual(await configOf('gemini-2.5-pro', high), { include_thoughts: true, thinking_budget: 24_576 });
  });

  it('keeps the effort for a Gemini that refuses to show its thoughts', async () => {
    const off = refuse('Thinking_config.include_thoughts is only enabled when thinking is enabled.');
    const rule: Rule = ({ body }) => (body.extra_body ? off : undefined);
    const { body, refused } = await sent('openai-compatible', 'models/gemini-2.5-flash-lite', high, rule);
    assert.deepEqual([body.reasoning_effort, refused], ['high', 1]);
  });

  it("shows Gemini's thoughts as reasoning, and does not send them back", async () => {
    const thought = { content: '<thought>Hm', extra_content: { google: { thought: true } } };
    const { server, model } = await start('openai-compatible', [chatStream([thought, { content: '</thought>Hi.' }])]);
    const answer = await ask(model);
    await ask(model, [hello, ...stored(model, answer), hello]);
    assert.deepEqual(answer.deltas.flat(), ['reasoning', 'Hm', 'text', 'Hi.']);
    assert.deepEqual(assistantMessages(server.requests[1]!), [{ role: 'assistant', content: 'Hi.' }]);
  });

  it('takes the start of a reply for reasoning if the chat template had opened the tag', async () => {
    const partsOf = async (content: string) => {
      const { parts } = await ask((await start('openai-compatible', [chatStream([{ content }])])).model);
      return parts.flatMap((part) => (part.type === 'tool-call' ? [] : [part.type, part.text]));
    };
    assert.deepEqual(await partsOf('Hm.\n</think>\n\nHi.'), ['reasoning', 'Hm.\n', 'text', 'Hi.']);
    assert.deepEqual(await partsOf('Be brief.</think>391'), ['reasoning', 'Be brief.', 'text', '391']);
    assert.deepEqual(await partsOf('</think>Hi.'), ['text', 'Hi.']);
    const quoting = [
      'Strip </think> too.',
      'Strip `</think>`.',
      'So:\n```\nHm\n</think>\n```',
      'As in <think>a</think>.',
    ];
    for (const answer of quoting) assert.deepEqual(await partsOf(answer), ['text', answer]);
  });

  it('drops the effort for a model that Ollama says cannot think', async () => {
    const rule: Rule = ({ body }) => (body.reasoning_effort ? refuse('"llama3" does not support thinking') : undefined);
    assert.equal((await sent('openai-compatible', 'llama3', high, rule)).refused, 1);
  });
});

describe('the output limit of a request', () => {
  const sent = useModels();
  const limitOf = async (...given: Parameters<typeof sent>) => (await sent(...given)).body.max_tokens;

  it("is the model's own", async () => {
    const options = { facts: { outputTokens: 100_000 } };
    assert.equal(await limitOf('anthropic', 'other', options), 100_000);
    assert.equal(await limitOf('anthropic', 'claude-opus-4-8', {}), 128_000);
    assert.equal(await limitOf('openai-compatible', 'anthropic/claude-opus-4.8', options), 100_000);
  });

  it('is left to a compatible server whose default is that limit', async () => {
    assert.equal(await limitOf('openai-compatible', 'qwen3', { facts: { outputTokens: 100_000 } }), undefined);
  });

  it('is lowered to what the server says that it takes', async () => {
    assert.equal(await limitOf('anthropic', 'other', { facts: { outputTokens: 100_000 } }, olderClaude), 64_000);
  });

  it('fits in the window together with the request', async () => {
    const limit = await limitOf('anthropic', 'other', { facts: { contextTokens: 20_000, outputTokens: 19_999 } });
    assert.ok(limit > 19_000 && limit < 19_990, String(limit));
  });
});
