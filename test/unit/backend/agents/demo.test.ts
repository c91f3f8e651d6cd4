import assert from 'node:assert/strict';
import path from 'node:path';
import { diffLines } from 'diff';
import { createDemoModel, demoModel, demoPrompt } from '../../../../src/extension/modules/chat/backend/agents/demo';
import { writeSampleProject } from '../../../../src/extension/modules/chat/backend/agents/demo-sample';
import { createModel } from '../../../../src/extension/modules/chat/backend/agents/providers/create-model';
import type { Message } from '../../../../src/extension/modules/chat/backend/events/messages';
import { makeFolder, readTree } from '../../../support/folders';
import { ask, stored } from './providers/asking';

type Files = Map<string, string>;
type Input = Record<'path' | 'content' | 'old_text' | 'new_text', string>;

async function sample(): Promise<Files> {
  const folder = path.join(makeFolder(), 'new');
  await writeSampleProject(folder);
  return new Map(Object.entries(readTree(folder) as Record<string, string>));
}

/** What a call means for `files`, or undefined where it could not work. */
function outcome(files: Files, name: string, input: Input) {
  if (name === 'run_command') return 'pass 2\nfail 0';
  const text = files.get(input.path);
  if (name === 'read_file') return text?.replace(/^/gm, '1\t');
  if (name === 'list_dir')
    return [...files.keys()].filter((file) => file.startsWith(`${input.path}/`)).join('\n') || undefined;
  if (name === 'edit_file' && text?.split(input.old_text).length !== 2) return undefined;
  files.set(input.path, name === 'write_file' ? input.content : text!.replace(input.old_text, input.new_text));
  return 'Staged.';
}

/** Plays the demo to its end, with a new model for each step, as after a kill. */
async function play(before: Files, root = '', history: Message[] = [{ role: 'user', text: demoPrompt }]) {
  const after = new Map(before);
  const messages = [...history];
  const texts: string[] = [];
  do {
    const model = createDemoModel(root, 0);
    const answer = await ask(model, messages);
    assert.equal(answer.deltas.map(([, text]) => text).join(''), answer.text);
    texts.push(answer.text);
    messages.push(stored(model, answer)[0]!);
    for (const { id, name, input } of answer.calls) {
      const output = outcome(after, name, input as Input);
      messages.push({ role: 'tool', callId: id, name, output: output ?? 'Failed.', failed: output === undefined });
    }
  } while (messages.at(-1)?.role === 'tool');
  const changed = [...after.keys()].filter((file) => after.get(file) !== before.get(file)).sort();
  return { after, changed, messages, texts };
}

describe('the demo', () => {
  it('says that it is a script, stages five hunks over three files, and says how to review and flush', async () => {
    const before = await sample();
    const { after, changed, texts } = await play(before);
    const hunks = changed.map((file) => {
      const changes = diffLines(before.get(file) ?? '', after.get(file)!).map(({ added, removed }) => added || removed);
      return [file, changes.filter((isChange, at) => isChange && !changes[at - 1]).length];
    });
    assert.deepEqual(Object.fromEntries(hunks), { 'README.md': 1, 'src/cart.js': 3, 'src/tax.js': 1 });
    assert.match(texts[0]!, /scripted demo\W+not a real model/);
    assert.match(
      texts.at(-1)!,
      /^The changes are staged.*Review Staged Changes.*Send Comments.*Flush Accepted Changes/s,
    );
  });

  it('notes comments in a file of its own folder, and then answers each', async () => {
    const sent = (id: number, text: string) => `Comment ${id}, on a.js:${id}\n> quoted\n${text}`;
    for (const [files, notes] of [
      [await sample(), 'TODO.md'],
      [new Map(), 'greenroom-demo/TODO.md'],
    ] as const) {
      const job = await play(files);
      const first = await play(job.after, '', [...job.messages, { role: 'user', text: sent(1, 'One') }]);
      const text = `${sent(2, 'Two')}\n\n${sent(3, 'Three')}`;
      const { after, changed, texts } = await play(first.after, '', [...first.messages, { role: 'user', text }]);
      assert.deepEqual(changed, [notes]);
      assert.equal(after.get(notes), '# To do\n\n- a.js:1: One\n- a.js:2: Two\n- a.js:3: Three\n');
      assert.match(texts.at(-1)!, /^Comment 2: .*only a script.*\n\nComment 3: /);
    }
  });

  it('claims no passing tests when its command was denied', async () => {
    const { messages } = await play(await sample());
    const denied = { ...messages.at(-2)!, output: 'The user denied it.', failed: true };
    const { text } = await ask(createDemoModel('', 0), [...messages.slice(0, -2), denied]);
    assert.match(text, /^The changes are staged\. I have not seen the tests pass/);
  });

  it("only adds files under greenroom-demo where the sample's are missing, differ or were fixed", async () => {
    const files = await sample();
    const projects = [
      new Map(),
      new Map([...files, ['src/cart.js', 'let sum = 0;\nsum += item.price;\n']]),
      new Map([...files, ['src/tax.js', '// Mine\n']]),
      (await play(files)).after,
    ];
    for (const project of projects) {
      const added = ['README.md', 'cart.js', 'money.js', 'tax.js'].map((name) => `greenroom-demo/${name}`);
      assert.deepEqual((await play(project)).changed, added);
    }
  });

  it('does not replace what earlier demos left', async () => {
    let { after: files } = await play(new Map());
    for (const folder of ['greenroom-demo/take-2', 'greenroom-demo/take-3']) {
      const { after, changed } = await play(files);
      assert.deepEqual([...new Set(changed.map(path.posix.dirname))], [folder]);
      files = after;
    }
  });

  it('builds its cart inside a root where the workspace has several', async () => {
    const { changed } = await play(new Map(), 'web, old');
    assert.deepEqual([...new Set(changed.map(path.posix.dirname))], ['web, old/greenroom-demo']);
  });

  it('admits it when a change could not be staged', async () => {
    const { messages } = await play(await sample());
    const history = messages
      .slice(0, -1)
      .map((message) =>
        message.role === 'tool' && message.name === 'edit_file' ? { ...message, failed: true } : message,
      );
    assert.match((await ask(createDemoModel('', 0), history)).text, /^Some changes could not be staged/);
  });

  it('answers a message by pointing at Choose Model, and goes on only if it had not finished', async () => {
    const { messages } = await play(await sample());
    for (const [history, calls] of [
      [messages, 0],
      [messages.slice(0, 5), 3],
    ] as const) {
      const answer = await ask(createDemoModel('', 0), [...history, { role: 'user', text: 'Add coupons' }]);
      assert.match(answer.text, /only a script.*Choose Model/);
      assert.equal(answer.calls.length, calls);
    }
  });

  it('is what createModel gives for its choice, and can be stopped', async () => {
    const model = createModel(demoModel);
    const stop = new AbortController();
    const asking = ask(model, undefined, { signal: stop.signal, onDelta: () => stop.abort('stopped') });
    await assert.rejects(asking, (error) => error === 'stopped');
    assert.deepEqual(model.choice, demoModel);
  });

  it('never writes the sample over a file', async () => {
    const folder = makeFolder({ 'README.md': 'Mine' });
    await assert.rejects(writeSampleProject(folder), { code: 'io', message: /Choose an empty folder/ });
    assert.equal(readTree(folder)['README.md'], 'Mine');
  });
});
