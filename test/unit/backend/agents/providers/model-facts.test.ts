import assert from 'node:assert/strict';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { cataloguedFacts } from '../../../../../src/extension/modules/chat/backend/agents/providers/catalogue';
import catalogue from '../../../../../src/extension/modules/chat/backend/agents/providers/catalogue.json';
import {
  learnFacts,
  listModels,
  RememberedFacts,
} from '../../../../../src/extension/modules/chat/backend/agents/providers/model-facts';
import { followNetworkSettings } from '../../../../../src/extension/modules/chat/backend/system/network-settings';
import { closeNetwork, listen, portOf, startProxy } from '../../../../support/network';
import { closeProjects, Project, serveModel } from '../../../../support/workspace';

describe("a model's facts", () => {
  afterEach(async () => {
    followNetworkSettings(() => Promise.resolve({}));
    closeNetwork();
    await closeProjects();
  });

  /** A server that lists `data`, and has `routes` besides. A route is named by its method, path and body. */
  async function serve(data: object[], routes: Record<string, object | 'silent'> = {}) {
    const asked: string[] = [];
    const all: typeof routes = { 'GET /v1/models': { object: 'list', data }, ...routes };
    const server = http.createServer(async (request, response) => {
      const route = `${request.method} ${request.url} ${await text(request)}`.trim();
      asked.push(route);
      if (all[route] === 'silent') return;
      const status = request.headers.authorization === 'Bearer key' ? (all[route] ? 200 : 404) : 401;
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(all[route] ?? {}));
    });
    const baseUrl = `http://127.0.0.1:${await listen(server)}/v1`;
    const access = { provider: 'openai-compatible', baseUrl, apiKey: 'key' } as const;
    return {
      access,
      asked,
      factsOf: (model: string, timeoutMs = 60_000) => learnFacts({ ...access, model }, timeoutMs),
    };
  }

  const lists = {
    OpenRouter: [
      {
        context_length: 1_000_000,
        top_provider: { context_length: 200_000, max_completion_tokens: 64_000 },
        architecture: { input_modalities: ['text', 'image'] },
        supported_parameters: ['tools', 'reasoning'],
        pricing: {
          prompt: '0.000003',
          completion: '0.000015',
          input_cache_read: '0.0000003',
          input_cache_write: '0.00000375',
        },
      },
      {
        contextTokens: 200_000,
        outputTokens: 64_000,
        takesImages: true,
        reasons: true,
        prices: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 },
      },
    ],
    "OpenRouter's router, which has no price or limit of its own": [
      {
        context_length: 2_000_000,
        top_provider: { max_completion_tokens: null },
        pricing: { prompt: '-1', completion: '-1' },
      },
      { contextTokens: 2_000_000 },
    ],
    vLLM: [{ owned_by: 'vllm', max_model_len: 32_768 }, { contextTokens: 32_768 }],
    Groq: [
      { context_window: 131_072, max_completion_tokens: 32_768 },
      { contextTokens: 131_072, outputTokens: 32_768 },
    ],
    Mistral: [
      { max_context_length: 262_144, capabilities: { function_calling: true, vision: false, reasoning: true } },
      { contextTokens: 262_144, takesImages: false, reasons: true },
    ],
    Anthropic: [
      {
        max_input_tokens: 200_000,
        max_tokens: 64_000,
        capabilities: { image_input: { supported: true }, thinking: { supported: false } },
      },
      { contextTokens: 200_000, outputTokens: 64_000, takesImages: true, reasons: false },
    ],
    'a server whose output limit is the whole window': [
      { context_window: 8192, max_completion_tokens: 8192 },
      { contextTokens: 8192 },
    ],
    'a server that gives some fields another shape': [
      {
        context_length: '8k',
        max_model_len: 0,
        context_window: 9000,
        capabilities: ['x'],
        pricing: { prompt: '1e', completion: '1' },
      },
      { contextTokens: 9000 },
    ],
  } as const;
  for (const [name, [entry, facts]] of Object.entries(lists)) {
    it(`are read from the list of ${name}`, async () => {
      const { access, factsOf } = await serve([{ id: 'm', ...entry }]);

      assert.deepEqual(await factsOf('m'), facts);
      assert.deepEqual(await listModels(access), [{ id: 'm', facts }]);
      assert.deepEqual(await factsOf('unlisted'), {});
    });
  }

  it("have the window that llama.cpp was started with, under any name, and not the model's own", async () => {
    const { factsOf } = await serve([{ id: 'a.gguf', owned_by: 'llamacpp', meta: { n_ctx_train: 131_072 } }], {
      'GET /props?model=a.gguf&autoload=false': {
        default_generation_settings: { n_ctx: 16_384 },
        modalities: { vision: false },
      },
    });

    assert.deepEqual(await factsOf('anything'), { contextTokens: 16_384, takesImages: false });
  });

  it('have the window that LM Studio loaded a model with, and none for one that is not loaded', async () => {
    const data = [
      { id: 'a', type: 'vlm', state: 'loaded', max_context_length: 131_072, loaded_context_length: 8192 },
      { id: 'b', type: 'llm', state: 'not-loaded', max_context_length: 131_072 },
    ];
    const listed = data.map(({ id }) => ({ id, owned_by: 'organization_owner' }));
    const { access, asked } = await serve(listed, { 'GET /api/v0/models': { data } });

    assert.deepEqual(await listModels(access), [
      { id: 'a', facts: { contextTokens: 8192, takesImages: true } },
      { id: 'b', facts: { takesImages: false } },
    ]);
    assert.equal(asked.length, 2);
  });

  it("have Ollama's window from num_ctx or from the loaded model, and never the one that it was trained for", async () => {
    const shown = { capabilities: ['tools', 'thinking'], model_info: { 'qwen3.context_length': 262_144 } };
    const { factsOf } = await serve(
      ['set:8b', 'loaded:latest', 'cold:8b'].map((id) => ({ id, owned_by: 'library' })),
      {
        'POST /api/show {"model":"set:8b"}': { ...shown, parameters: 'temperature 0.6\nnum_ctx      65536' },
        'POST /api/show {"model":"loaded:latest"}': shown,
        'POST /api/show {"model":"cold:8b"}': shown,
        'GET /api/ps': { models: [{ name: 'loaded:latest', context_length: 32_768 }] },
      },
    );

    const abilities = { takesImages: false, reasons: true, dropsMessages: true };
    assert.deepEqual(await factsOf('set:8b'), { ...abilities, contextTokens: 65_536 });
    assert.deepEqual(await factsOf('loaded'), { ...abilities, contextTokens: 32_768 });
    assert.deepEqual(await factsOf('cold:8b'), abilities);
  });

  describe('in the catalogue', () => {
    const [claude, [contextTokens, outputTokens, , input]] = Object.entries(catalogue['api.anthropic.com'])[0]!;

    it('have prices only on the server that they were published for', async () => {
      assert.equal((await cataloguedFacts(new URL('https://api.anthropic.com/v1'), claude)).prices?.input, input);

      const resold = await (await serve([])).factsOf(`anthropic/${claude}`);
      assert.deepEqual(
        [resold.contextTokens, resold.outputTokens, resold.prices],
        [contextTokens, outputTokens, undefined],
      );
    });

    it("give way to the server's own", async () => {
      const facts = await (await serve([{ id: claude, context_length: 150_000 }])).factsOf(claude);

      assert.deepEqual([facts.contextTokens, facts.takesImages], [150_000, true]);
    });

    it('are not applied to an open model on another server, or to a name that every object has', async () => {
      const { factsOf } = await serve([]);

      assert.deepEqual(await factsOf('gpt-oss-120b'), {});
      assert.deepEqual(await cataloguedFacts(new URL('https://api.openai.com/v1'), 'constructor'), {});
      assert.deepEqual(await cataloguedFacts(new URL('http://constructor/v1'), 'name'), {});
    });

    it('stand in for a server that does not answer', async () => {
      const { factsOf } = await serve([], { 'GET /v1/models': 'silent' });

      assert.equal((await factsOf(claude, 20)).contextTokens, contextTokens);
    });
  });

  it('are asked of a distant server once for several runs, and of a local one for each', async () => {
    const { access, asked } = await serve([{ id: 'm', max_model_len: 9000 }]);
    const proxy = await startProxy(portOf(access.baseUrl));
    followNetworkSettings(() => Promise.resolve({ proxy: proxy.url, noProxy: ['other.test'] }));
    const remembered = new RememberedFacts();

    for (const baseUrl of ['http://models.test/v1', 'http://models.test/v1', access.baseUrl, access.baseUrl]) {
      await remembered.of({ ...access, baseUrl, model: 'm' });
    }

    assert.deepEqual([proxy.asked.length, asked.length], [1, 3]);
  });

  describe('in a run', () => {
    async function runWith(reply: { status?: number; body: string } | undefined, contextTokens?: number) {
      const [server, { workspace, session }] = [await serveModel([]), await Project.open()];
      server.models.reply = reply;
      const { status } = await workspace.runs.send(session, { text: 'Go.' }, { model: server.access(), contextTokens });
      return [status, (await workspace.sessions.get(session)).context?.window];
    }
    const listing = (tokens: number) => ({ body: JSON.stringify([{ id: 'scripted', max_model_len: tokens }]) });

    it('give the window, unless the user has set one', async () => {
      assert.deepEqual(await runWith(listing(40_000)), ['completed', 40_000]);
      assert.deepEqual(await runWith(listing(40_000), 20_000), ['completed', 20_000]);
    });

    it('are done without if the list fails, is no list or never comes', async () => {
      for (const reply of [{ status: 500, body: '' }, { body: '<html>' }, undefined]) {
        assert.deepEqual(await runWith(reply), ['completed', 128_000]);
      }
    });

    it('say how to raise a window that is too small to work in', async () => {
      await assert.rejects(runWith(listing(2048)), /2048 tokens is too small.*OLLAMA_CONTEXT_LENGTH/);
    });
  });
});
