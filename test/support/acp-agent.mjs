/*
 * A small agent that speaks the Agent Client Protocol: `node acp-agent.mjs FOLDER`. It is written without the SDK, so that
 * it can break the protocol. `hosted-agent.ts` has the type of FOLDER/script.json. It appends all that it receives to
 * FOLDER/received.jsonl, and each prompt plays the script's next turn, in whichever process.
 */
import { spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const folder = process.argv[2];
const file = (name) => path.join(folder, name);
const script = () => JSON.parse(fs.readFileSync(file('script.json'), 'utf8'));
const record = (entry) => fs.appendFileSync(file('received.jsonl'), `${JSON.stringify(entry)}\n`);
const forever = () => new Promise(() => setInterval(() => undefined, 1000));
const send = (message) => fs.writeSync(1, `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);

const answers = new Map();
let session;
let servers = [];
let cancel = () => undefined;
let calls = 0;

function count(name) {
  fs.appendFileSync(file(name), '.');
  return fs.statSync(file(name)).size;
}

function update(sessionUpdate, fields) {
  send({ method: 'session/update', params: { sessionId: session, update: { sessionUpdate, ...fields } } });
}

function request(method, params) {
  const id = `request-${answers.size}`;
  send({ id, method, params: { sessionId: session, ...params } });
  return new Promise((resolve) => answers.set(id, resolve));
}

async function isAllowed(toolCall) {
  const kinds = ['allow_always', 'allow_once', 'reject_once'];
  const options = kinds.map((kind) => ({ optionId: kind, name: kind, kind }));
  const { result } = await request('session/request_permission', { toolCall, options });
  return result?.outcome.optionId?.startsWith('allow') === true;
}

/** Returns false if the call was not allowed. */
async function call({ asks, id, during = [] }, fields, act) {
  const toolCall = { toolCallId: id ?? `call-${process.pid}-${++calls}`, ...fields };
  update('tool_call', { ...toolCall, status: 'pending' });
  const end = (failed, text) =>
    update('tool_call_update', {
      toolCallId: toolCall.toolCallId,
      status: failed ? 'failed' : 'completed',
      content: [{ type: 'content', content: { type: 'text', text } }],
    });
  if (asks && !(await isAllowed(toolCall))) return (end(true, 'Not allowed.'), false);
  update('tool_call_update', { toolCallId: toolCall.toolCallId, status: 'in_progress' });
  try {
    const output = await act();
    await play(during);
    end(false, output ?? '');
  } catch (error) {
    end(true, error.message);
  }
  return true;
}

function write(name, text) {
  fs.mkdirSync(path.dirname(path.resolve(name)), { recursive: true });
  fs.writeFileSync(name, text);
}

function shell(command) {
  const { status, stdout, stderr } = spawnSync(command, { shell: true, encoding: 'utf8' });
  if (status !== 0) throw new Error(stdout + stderr);
  return stdout + stderr;
}

async function callServer(name, args) {
  const [{ url, headers }] = servers;
  const response = await fetch(url, {
    method: 'POST',
    headers: {
      ...Object.fromEntries(headers.map((header) => [header.name, header.value])),
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
    },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } }),
  });
  const { result, error } = JSON.parse(/\{.*\}/.exec(await response.text())[0]);
  if (error || result.isError) throw new Error(error?.message ?? result.content[0].text);
  return result.content[0].text;
}

const located = (name) => ({ locations: [{ path: path.resolve(name) }], rawInput: { path: path.resolve(name) } });

/** By the first key of a step. */
const steps = {
  say: ({ say }) => update('agent_message_chunk', { content: { type: 'text', text: say } }),
  think: ({ think }) => update('agent_thought_chunk', { content: { type: 'text', text: think } }),
  update: ({ update: { sessionUpdate, ...fields } }) => update(sessionUpdate, fields),
  read: (step) =>
    call(step, { kind: 'read', title: `Read ${step.read}`, ...located(step.read) }, () =>
      fs.readFileSync(step.read, 'utf8'),
    ),
  write: (step) =>
    call(step, { kind: 'edit', title: `Write ${step.write}`, ...located(step.write) }, () =>
      write(step.write, step.text),
    ),
  run: (step) =>
    call(step, { kind: 'execute', title: step.run, rawInput: { command: step.run } }, () => shell(step.run)),
  tool: (step) =>
    call(step, { kind: 'other', title: `mcp__greenroom__${step.tool}`, rawInput: step.input }, () =>
      callServer(step.tool, step.input),
    ),
  put: ({ put, text }) => write(put, text),
  remove: ({ remove }) => fs.rmSync(remove, { recursive: true }),
  spawn: ({ spawn: args }) => spawn(process.execPath, args, { detached: true, stdio: 'ignore' }).unref(),
  together: ({ together }) => Promise.all(together.map(play)),
  request: (step) => request(step.request, step.params),
  mark: ({ mark }) => fs.writeFileSync(file(mark), ''),
  async waitFor({ waitFor }) {
    while (!fs.existsSync(file(waitFor))) await sleep(10);
  },
  print: ({ print }) => fs.writeSync(1, print),
  hang: forever,
  exit({ exit, stderr = '' }) {
    fs.writeSync(2, stderr);
    process.exit(exit);
  },
  fail({ fail, code = -32603 }) {
    throw Object.assign(new Error(fail), { code });
  },
};

/** Returns the prompt's response, if a step ends the turn. */
async function play(list) {
  for (const step of list) {
    if (step.end) return step.end;
    const isDone = await steps[Object.keys(step)[0]](step);
    if (isDone === false && script().refusalEndsTurn) return { stopReason: 'cancelled' };
  }
}

function open(id, { mcpServers = [] }) {
  const { modes, commands } = script();
  [session, servers] = [id, mcpServers];
  if (commands) setImmediate(() => update('available_commands_update', { availableCommands: commands }));
  if (script().modesAsOption) {
    const options = modes.map((name) => ({ value: name, name }));
    return {
      configOptions: [{ id: 'kind', name: 'Kind', category: 'mode', type: 'select', currentValue: modes[0], options }],
    };
  }
  return modes ? { modes: { currentModeId: modes[0], availableModes: modes.map((name) => ({ id: name, name })) } } : {};
}

const methods = {
  initialize() {
    const { carriesOn = 'resume', images = true, http = true } = script();
    const agentCapabilities = {
      loadSession: carriesOn === 'load',
      sessionCapabilities: carriesOn === 'resume' ? { resume: {} } : {},
      promptCapabilities: { image: images },
      mcpCapabilities: { http },
    };
    return { protocolVersion: script().version ?? 1, agentCapabilities, authMethods: [] };
  },
  'session/new'(params) {
    const sessionId = `session-${count('sessions')}`;
    return { sessionId, ...open(sessionId, params) };
  },
  'session/resume': (params) => open(params.sessionId, params),
  'session/load'(params) {
    const opened = open(params.sessionId, params);
    steps.say({ say: 'Replayed history.' });
    update('tool_call', { toolCallId: 'old', title: 'Replayed call', status: 'completed' });
    return opened;
  },
  'session/set_mode': () => ({}),
  'session/set_config_option': () => ({ configOptions: [] }),
  async 'session/prompt'() {
    const turn = script().turns[count('prompts') - 1] ?? [{ say: 'Nothing is left to do.' }];
    const cancelled = new Promise((resolve) => (cancel = () => resolve({ stopReason: 'cancelled' })));
    return (await Promise.race([play(turn), cancelled])) ?? { stopReason: 'end_turn' };
  },
  'session/cancel': () => void (script().ignoresCancel || cancel()),
};

async function receive(message) {
  const { id, method, params } = message;
  record(message);
  if (method === undefined) return answers.get(id)?.(message);
  try {
    await play(script().before?.[method] ?? []);
    if (!methods[method]) steps.fail({ fail: 'Method not found', code: -32601 });
    const result = await methods[method](params);
    if (id !== undefined) send({ id, result });
  } catch (error) {
    send({ id, error: { code: Number.isInteger(error.code) ? error.code : -32603, message: error.message } });
  }
}

record({ method: 'started', params: { pid: process.pid, cwd: process.cwd(), env: process.env } });
createInterface({ input: process.stdin })
  .on('line', (line) => void receive(JSON.parse(line)))
  .on('close', () => script().ignoresCancel || process.exit(0));
