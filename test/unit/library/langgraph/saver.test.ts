import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import v8 from 'node:v8';
import { AIMessage, HumanMessage, ToolMessage, type BaseMessage } from '@langchain/core/messages';
import type { RunnableConfig } from '@langchain/core/runnables';
import { Command, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { emptyCheckpoint, MemorySaver, type SerializerProtocol } from '@langchain/langgraph-checkpoint';
import fc from 'fast-check';
import { GreenroomSaver } from '../../../../src/library/langgraph';
import { makeFolder } from '../../../support/folders';
import { closeProjects, Project } from '../../../support/workspace';
import { approvalGraph, onThread } from './graphs';
import { compareWithMemorySaver, operations } from './model';

const texts = (state: { messages?: BaseMessage[] }) => state.messages?.map(({ text }) => text);

function put(saver: GreenroomSaver, parent: RunnableConfig, channel_values: Record<string, unknown>) {
  return saver.put(parent, { ...emptyCheckpoint(), channel_values }, { source: 'loop', step: 0, parents: {} }, {});
}

describe('GreenroomSaver', () => {
  const defaultSerde = new MemorySaver().serde;
  let saver: GreenroomSaver;
  /** On the same store, with queues and caches of its own, as another process has. */
  let other: GreenroomSaver;
  let folder: string;
  const valuesAt = async (config: RunnableConfig) => (await other.get(config))?.channel_values;

  before(async () => {
    folder = makeFolder();
    [saver, other] = await Promise.all([GreenroomSaver.open(folder), GreenroomSaver.open(folder)]);
  });
  afterEach(() => void (saver.serde = other.serde = defaultSerde));
  after(() => Promise.all([saver.close(), other.close(), closeProjects()]));

  it('resumes a subgraph that a killed process left at an interrupt, and goes back in time', async () => {
    await once(fork(path.join(__dirname, 'killed-at-interrupt.ts'), [folder]), 'exit');
    const graph = approvalGraph(saver);
    const waiting = await graph.getState(onThread('mail'));
    assert.equal(waiting.tasks[0]?.interrupts[0]?.value, 'Send it?');
    const sent = await graph.invoke(new Command({ resume: 'yes' }), onThread('mail'));
    assert.deepEqual(texts(sent), ['Write to Ann', 'Drafted', 'You said yes', 'Sent']);
    const end = (await graph.getState(onThread('mail'))).config;

    const redraft = new AIMessage({ id: waiting.values.messages[1].id, content: 'Redrafted' });
    const past = approvalGraph(other);
    await past.invoke(null, await past.updateState(waiting.config, { messages: [redraft] }, 'draft'));
    const resent = await past.invoke(new Command({ resume: 'no' }), onThread('mail'));
    assert.deepEqual(texts(resent), ['Write to Ann', 'Redrafted', 'You said no', 'Sent']);
    assert.deepEqual(texts((await graph.getState(end)).values), texts(sent));

    const copy = await graph.updateState(end, undefined, '__copy__');
    assert.deepEqual(texts((await past.getState(copy)).values), texts(sent));
  });

  it('keeps a change that a node made in place and did not return', async () => {
    const graph = new StateGraph(MessagesAnnotation)
      .addNode('redact', ({ messages }) => ((messages[0]!.content = '[redacted]'), {}))
      .addEdge(START, 'redact')
      .compile({ checkpointer: saver });
    await graph.invoke({ messages: ['secret'] }, { ...onThread('in place'), durability: 'sync' });
    const { parentConfig, values } = await graph.getState(onThread('in place'));
    assert.deepEqual(texts(values), ['[redacted]']);
    assert.deepEqual(texts((await valuesAt(parentConfig!))!), ['secret']);
  });

  it('answers as MemorySaver does, whichever of two savers is asked', async () => {
    await fc.assert(
      fc.asyncProperty(operations, (steps) => compareWithMemorySaver([saver, other], steps)),
      { seed: 7, numRuns: Number(process.env.GREENROOM_SAVER_RUNS ?? 4) },
    );
  });

  it('saves the values as they were when it was called', async () => {
    const [message, bytes] = [new HumanMessage('before'), Buffer.from([255, 0])];
    const messages = [message];
    const saving = put(saver, onThread('racing'), { messages, bytes });
    messages.push(message);
    message.content = 'after';
    bytes.fill(1);
    const saved = (await valuesAt(await saving))!;
    assert.deepEqual([texts(saved), saved.bytes], [['before'], new Uint8Array([255, 0])]);
  });

  it('serializes only the items that are new or changed, also after loading', async () => {
    const dumped: unknown[] = [];
    saver.serde = {
      dumpsTyped: (value) => (dumped.push(value), defaultSerde.dumpsTyped(value)),
      loadsTyped: (type, data) => defaultSerde.loadsTyped(type, data),
    };
    const first = await put(other, onThread('growing'), { list: [new HumanMessage('a'), { b: [1] }, 'c'] });
    const list = (await saver.get(first))!.channel_values.list as [BaseMessage, { b: number[] }, ...unknown[]];
    list.push(new AIMessage('d'));
    const second = await put(saver, first, { list });
    list[1].b.push(2);
    await put(saver, second, { list });
    assert.deepEqual(
      dumped.filter((value) => list.includes(value)),
      [list[3], list[1]],
    );
  });

  it('goes through a custom serializer, and sees changes that only it can see', async () => {
    class Counter {
      #count = 0;
      add = () => this.#count++;
      valueOf() {
        return this.#count;
      }
    }
    const serde: SerializerProtocol = {
      dumpsTyped: async (value) => ['v8;base64, ü', v8.serialize(value instanceof Counter ? value.valueOf() : value)],
      loadsTyped: async (type, data) => (assert.equal(type, 'v8;base64, ü'), v8.deserialize(data as Uint8Array)),
    };
    saver.serde = other.serde = serde;
    const [date, counter] = [new Date(0), new Counter()];
    const list = [{ date }, counter, 10n];
    const first = await put(saver, onThread('custom'), { list });
    date.setTime(5);
    counter.add();
    assert.deepEqual(await valuesAt(await put(saver, first, { list })), { list: [{ date: new Date(5) }, 1, 10n] });
    assert.deepEqual(await valuesAt(first), { list: [{ date: new Date(0) }, 0, 10n] });
  });

  it('stores nothing of a checkpoint that cannot be serialized, and carries on', async () => {
    saver.serde = { dumpsTyped: () => Promise.reject(new Error('No key')), loadsTyped: assert.fail };
    await assert.rejects(put(saver, onThread('failing'), { a: [1], b: ['b'] }), /No key/);
    assert.equal(await saver.get(onThread('failing')), undefined);
  });

  it('refuses a BigInt or a cycle, which the default serializer would replace with a note', async () => {
    const first = await put(saver, onThread('lossy'), { total: 1 });
    const cycle: Record<string, unknown> = {};
    cycle.self = cycle;
    for (const total of [10n, { cents: 10n }, ['a', 10n], new Map([['cents', 10n]]), cycle]) {
      await assert.rejects(put(saver, first, { total }), { code: 'invalid', message: /BigInt or a cycle.*serde/ });
      await assert.rejects(saver.putWrites(first, [['total', total]], 'task'), { code: 'invalid' });
    }
    const latest = await other.getTuple(onThread('lossy'));
    assert.deepEqual([latest?.checkpoint.channel_values, latest?.pendingWrites], [{ total: 1 }, []]);
    const notes = { whole: '[unable to serialize, it said]', part: { note: '[Circular]' } };
    assert.deepEqual(await valuesAt(await put(saver, first, notes)), notes);
  });

  it('keeps the values of a checkpoint that is copied to another thread with no new versions', async () => {
    await approvalGraph(saver).invoke({ messages: ['Write to Ann'] }, onThread('original'));
    const { checkpoint, metadata } = (await saver.getTuple(onThread('original')))!;
    const copy = await saver.put(onThread('copied'), checkpoint, metadata!, {});
    assert.deepEqual(texts((await valuesAt(copy))!), ['Write to Ann', 'Drafted']);
  });

  it('keeps any thread, namespace, checkpoint and channel apart', async () => {
    const names = ['__proto__', 'a', 'A', '../a', 'a\0', '\ud800', '\ud801', 'x'.repeat(5000)];
    const configs = names.map((name) => ({
      configurable: { thread_id: name, checkpoint_ns: name, checkpoint_id: name },
    }));
    for (const id of names) {
      const checkpoint = { ...emptyCheckpoint(), id, channel_values: Object.fromEntries([[id, [id]]]) };
      const metadata = { source: 'input', step: -1, parents: {} } as const;
      await saver.put({ configurable: { thread_id: id, checkpoint_ns: id } }, checkpoint, metadata, {});
    }
    for (const [index, id] of names.entries())
      assert.deepEqual(Object.entries((await valuesAt(configs[index]!))!), [[id, [id]]]);
  });

  it('loses nothing when two savers write one thread at once', async () => {
    const root = await put(saver, onThread('shared'), { list: ['root'] });
    const lists = Array.from({ length: 10 }, (_, index) => ['root', `branch ${index}`]);
    const configs = await Promise.all(lists.map((list, index) => put(index % 2 ? saver : other, root, { list })));
    assert.deepEqual(
      await Promise.all(configs.map(valuesAt)),
      lists.map((list) => ({ list })),
    );
  });

  it("shows a thread among a workspace's sessions and in its search", async () => {
    const project = await Project.open();
    const { GREENROOM_HOME } = process.env;
    process.env.GREENROOM_HOME = project.query.home;
    const inWorkspace = await GreenroomSaver.open({ workspace: project.folder }).finally(() => {
      if (GREENROOM_HOME === undefined) delete process.env.GREENROOM_HOME;
      else process.env.GREENROOM_HOME = GREENROOM_HOME;
    });
    const messages = [
      new HumanMessage('Where do quokkas live?'),
      new AIMessage({ content: '', tool_calls: [{ id: '1', name: 'atlas', args: { animal: 'quokka' } }] }),
      new ToolMessage({ tool_call_id: '1', content: 'WA' }),
      new AIMessage({ content: [{ type: 'text', text: 'On Rottnest.' }] }),
      { role: 'user', content: 'Thanks' },
      { role: 'user', content: 'Thanks' },
    ];
    let config: RunnableConfig = onThread('zoo');
    for (const index of messages.keys())
      config = await put(inWorkspace, config, { messages: messages.slice(0, index + 1) });
    await inWorkspace.close();

    const { sessions, history } = project.workspace;
    const thread = (await sessions.list())[0]!;
    assert.deepEqual([thread.title, thread.source], ['Where do quokkas live?', 'LangGraph']);
    const { items } = await sessions.transcript(thread.id);
    assert.deepEqual(
      items.map(
        (item) => `${item.kind}: ${item.kind === 'tool' ? `${item.name} ${item.output}` : 'text' in item && item.text}`,
      ),
      ['user: Where do quokkas live?', 'tool: atlas WA', 'assistant: On Rottnest.', 'user: Thanks', 'user: Thanks'],
    );
    const hits = await history.search('rottnest');
    assert.deepEqual(
      hits.map(({ session, kind }) => [session, kind]),
      [[thread.id, 'response']],
    );
  });
});
