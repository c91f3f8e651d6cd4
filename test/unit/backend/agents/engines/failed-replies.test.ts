import assert from 'node:assert/strict';
import { httpProviders, type EditorModels } from '../../../../../src/extension/modules/chat/backend';
import { hasCallAsText } from '../../../../../src/extension/modules/chat/backend/agents/engines/calls-as-text';
import { locateWorkspace } from '../../../../../src/extension/modules/chat/backend/registry/registry';
import { openSqliteStore } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import { assembleWorkspace } from '../../../../../src/extension/modules/chat/backend/workspace/open-workspace';
import { makeFolder } from '../../../../support/folders';
import type { SeenRequest, Step } from '../../../../support/model-server';
import { closeProjects, edit, lines, Project, read, serveModel, write } from '../../../../support/workspace';

type Provider = (typeof httpProviders)[number];

/** Runs a model that takes the step that `script` gives it. It gives up at a number that no run should reach. */
async function run(script: (step: number, request: SeenRequest) => Step, provider?: Provider) {
  const project = await Project.open({ a: 'text' });
  const server = await serveModel((request, step) => (step < 60 ? script(step, request) : { text: 'Done.' }));
  const options = { model: server.access(provider) };
  const outcome = await project.workspace.runs.send(project.session, { text: 'Go.' }, options);
  const resume = () => project.workspace.runs.resume(project.session, options);
  return { ...outcome, project, requests: server.requests, resume };
}

const told = (request?: SeenRequest) => request!.messages.at(-1)!.text;

/** A write whose arguments stop after `characters`. */
const cutWrite = (characters: number): Step => ({
  calls: [{ tool: 'write_file', args: JSON.stringify({ path: 'big', content: lines(900) }).slice(0, characters) }],
  finish: 'length',
});

const callAsText = '<tool_call>\n{"name": "read_file", "arguments": {"path": "a"}}\n</tool_call>';

const faults: Record<string, { step: (step: number) => Step; told: RegExp; reason: RegExp; requests: number }> = {
  'a write that is cut at another place each time': {
    step: (step) => cutWrite(3000 + step * 17),
    told: /output limit[^]*in parts/,
    reason: /calls keep being cut off/,
    requests: 3,
  },
  'text that is cut': {
    step: (step) => ({ text: `Part ${step} of`, finish: 'length' }),
    told: /Continue from where it stopped/,
    reason: /replies keep being cut off/,
    requests: 3,
  },
  'thinking that is cut': {
    step: (step) => ({ reasoning: `Let me weigh option ${step}`, finish: 'length' }),
    told: /Think less[^]*Let me weigh option 0/,
    reason: /on thinking\. Lower the effort/,
    requests: 2,
  },
  'an empty reply': { step: () => ({}), told: /was empty/, reason: /empty replies/, requests: 3 },
  'a reply of reasoning and blanks': {
    step: (step) => ({ reasoning: `Hmm ${step}.`, text: '\n\n' }),
    told: /was empty/,
    reason: /empty replies/,
    requests: 3,
  },
  'a call that is written as text': {
    step: (step) => ({ text: `Attempt ${step}.\n${callAsText}` }),
    told: /written as text, so nothing was run/,
    reason: /tool support is off[^]*--jinja/,
    requests: 3,
  },
  'arguments that are broken in a new way each time': {
    step: (step) => ({ calls: [{ tool: 'read_file', args: `{path: ${step}` }] }),
    told: /not one complete JSON object/,
    reason: /not valid JSON/,
    requests: 3,
  },
};

describe('a failed reply', () => {
  afterEach(closeProjects);

  for (const [what, fault] of Object.entries(faults)) {
    for (const provider of httpProviders) {
      it(`pauses the run with the cause when it is ${what}, over ${provider}`, async () => {
        let isMended = false;
        const script = (step: number) => (isMended ? { text: 'Done.' } : fault.step(step));
        const { status, reason, requests, project, resume } = await run(script, provider);
        assert.deepEqual([status, requests.length, await project.changes()], ['paused', fault.requests, []]);
        assert.match(told(requests[1]), fault.told);
        assert.match(reason!, fault.reason);

        isMended = true;
        await project.reopen();
        assert.equal((await resume()).status, 'completed');
        assert.equal(requests.length, fault.requests + 1);
      });
    }
  }

  const copilotErrors = [
    { error: 'Response too long.', told: /reached the output limit/, reason: /output limit/, count: 2 },
    { error: 'Invalid JSON for tool call', told: /not one complete JSON object/, reason: /not valid JSON/, count: 3 },
  ];
  for (const { error, count, ...expected } of copilotErrors) {
    it(`is told to the editor's model, and then pauses the run, when Copilot throws "${error}"`, async () => {
      const lastMessages: string[] = [];
      const models: EditorModels = {
        start: async (_, { messages }) => void lastMessages.push(JSON.stringify(messages.at(-1))),
        next: () => Promise.reject(new Error(error)),
        cancel: async () => undefined,
      };
      const location = await locateWorkspace({ kind: 'at', path: makeFolder(), home: makeFolder() });
      const workspace = await assembleWorkspace({
        location,
        store: await openSqliteStore(location.store),
        host: { models },
      });
      try {
        const model = { provider: 'editor', model: 'copilot/any' } as const;
        const { status, reason } = await workspace.runs.send(
          await workspace.sessions.create(),
          { text: 'Go.' },
          { model },
        );
        assert.deepEqual([status, lastMessages.length], ['paused', count]);
        assert.match(lastMessages[1]!, expected.told);
        assert.match(reason!, expected.reason);
      } finally {
        await workspace.close();
      }
    });
  }

  it('is put right by a model that writes in parts when it is told to', async () => {
    const steps = [cutWrite(3000), { calls: [write('big', 'one\n')] }, { calls: [edit('big', 'one\n', 'one\ntwo\n')] }];
    const { status, project } = await run((step) => steps[step] ?? { text: 'Done.' });
    assert.deepEqual([status, await project.staged('big')], ['completed', 'one\ntwo\n']);
  });

  it('stages the calls before the cut, but not a cut one whose JSON the server has closed', async () => {
    const cut: Step = { calls: [write('whole', 'x'), write('half', 'function f() {')], finish: 'length' };
    const { project } = await run((step) => (step === 0 ? cut : { text: 'Done.' }));
    assert.deepEqual(await project.changes(), ['added whole']);
  });

  it('pauses the run when the kinds take turns', async () => {
    const kinds = [{}, cutWrite(100), { text: callAsText }];
    const { status, requests } = await run((step) => kinds[step % 3]!);
    assert.deepEqual([status, requests.length], ['paused', 3]);
  });

  it('pauses the run when it comes back after every good reply', async () => {
    const { reason, requests } = await run((step) => (step % 2 ? { calls: [write(`n${step}`, '')] } : cutWrite(step)));
    assert.deepEqual([/cut off/.test(reason!), requests.length], [true, 11]);
  });

  it('does not hide steps that repeat between its returns', async () => {
    const { reason } = await run((step) => (step % 5 === 4 ? cutWrite(step) : { calls: [read('a')] }));
    assert.match(reason!, /repeats the same calls/);
  });

  it('does not pause a long run in which it is rare', async () => {
    const { status } = await run((step) => (step % 7 === 0 ? {} : { calls: [write(`n${step}`, '')] }));
    assert.equal(status, 'completed');
  });

  it('is no answer when it only imitates what stands for an empty one', async () => {
    const imitate = (step: number, { messages }: SeenRequest) => (step === 0 ? {} : { text: messages[1]!.text });
    assert.equal((await run(imitate)).status, 'paused');
  });

  it("tells the user of the server's tool support at the first call that is written as text", async () => {
    const { project } = await run((step) => (step === 0 ? { reasoning: callAsText } : { text: 'I have no tools.' }));
    const notices = (await project.transcript()).flatMap((item) => (item.kind === 'notice' ? item.text : []));
    assert.match(notices.join(), /tool support may be off/);
  });
});

describe('a call that is written as text', () => {
  const tool = (name: string, argument: string) => ({
    name,
    description: '',
    inputSchema: { properties: { [argument]: {} } },
  });
  const tools = [tool('read_file', 'path'), tool('search', 'pattern')];
  const isCall = (text: string, asked = 'Go.') => hasCallAsText(text, tools, [{ role: 'user', text: asked }]);
  const json = '{"name": "read_file", "arguments": {"path": "a"}}';
  const spellings = {
    Hermes: callAsText,
    'Hermes with an invented tool': '<tool_call>{"name": "cat", "arguments": {}}</tool_call> I have read it.',
    'Hermes, where the server has stopped at the tag': 'I will read it.\n<tool_call>\n',
    'Qwen2.5-Coder': `<tools>\n${json}\n</tools>`,
    'Qwen3-Coder': '<function=read_file>\n<parameter=path>\na\n</parameter>\n</function>',
    GLM: '<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>\n</tool_call>',
    MiniMax: '<minimax:tool_call>\n<invoke name="read_file">',
    Mistral: '[TOOL_CALLS]read_file[ARGS]{"path": "a"}',
    'older Mistral': `[TOOL_CALLS] [${json}]`,
    'Mistral without its special tokens': 'read_file{"path": "a"}',
    'LM Studio': `[TOOL_REQUEST]${json}[END_TOOL_REQUEST]`,
    'Llama 3.1': '<|python_tag|>{"name": "read_file", "parameters": {"path": "a"}}',
    'Llama 3.2': '[read_file(path="a")]',
    DeepSeek: '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read_file<｜tool▁sep｜>{"path": "a"}',
    'DeepSeek V3.2': '<｜DSML｜function_calls>\n<｜DSML｜invoke name="read_file">',
    Kimi: '<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0',
    'gpt-oss': '<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>{"path":"a"}',
    'Gemma 3': '```tool_code\nprint(default_api.read_file(path="a"))\n```',
    'Gemma 4': '<|tool_call>call:read_file{path:<|"|>a<|"|>}<tool_call|>',
    'bare JSON': `I will read it.\n${json}`,
    'JSON with the name last': '{"arguments": {"path": "a"}, "name": "read_file"}',
    "OpenAI's own JSON": `{"tool_calls": [{"id": "1", "type": "function", "function": ${json}}]}`,
    'JSON in a code block': `First:\n\`\`\`json\n${JSON.stringify(JSON.parse(json), null, 2)}\n\`\`\`\nThat reads it.`,
    'Hermes in a code block': `\`\`\`xml\n${callAsText}\n\`\`\``,
    'a tag for the tool': '<read_file>\n<path>a</path>\n</read_file>',
    ReAct: 'Thought: I need it.\nAction: read_file\nAction Input: {"path": "a"}',
  };
  for (const [form, text] of Object.entries(spellings)) {
    it(`is recognised in the form of ${form}`, () => assert.ok(isCall(text)));
  }

  it('is an example in a sentence or a code block, if the user has asked about calls', () => {
    const examples = [
      spellings['Hermes in a code block'],
      `\`\`\`json\n${json}\n\`\`\``,
      `<tool_call>${json}</tool_call>`,
    ];
    const asked = 'What does a tool call look like?';
    for (const example of examples) {
      const answer = `Like this: ${example.replace(/^`/, '\n`')}`;
      assert.deepEqual([isCall(answer, asked), isCall(answer), isCall(example, asked)], [false, true, true], answer);
    }
    assert.ok(isCall(`I will look.\n${callAsText}`, asked));
    assert.ok(isCall(spellings['JSON in a code block'], '<greenroom>\nYour reply has a tool call.\n</greenroom>'));
  });

  it('is not seen in an answer that speaks of calls, or shows code', () => {
    const answers = [
      'I used read_file(path="a") and then search.',
      'The parser now handles `<tool_call>{"name": "read_file"}</tool_call>` and `[TOOL_CALLS][…]`.',
      'It strips <tool_call> tags from the text.',
      'It looks for <tool_call>{...}</tool_call> and <tool_call></tool_call>.',
      'The tag that you mean is <tool_call>',
      'Your own server takes:\n```json\n{"name": "search", "arguments": {"q": "shoes"}}\n```',
      'Use it so:\n```\nsearch(query="shoes")\n```',
      '```json\n{"name": "shop", "version": "1.0.0"}\n```',
      '```json\n{"name": "get_weather", "arguments": {"city": "Oslo"}}\n```',
      '```xml\n<tool_call>{"name": "get_weather", "arguments": {}}</tool_call>\n```',
      `\`\`\`ts\nconst sample = '${json}';\n\`\`\``,
      'Call it like this:\n```python\nsearch(query="shoes")\n```',
      '```html\n<search>\n  <form></form>\n</search>\n```',
    ];
    assert.deepEqual(
      answers.filter((text) => isCall(text)),
      [],
    );
  });
});
