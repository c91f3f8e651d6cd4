import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { Prompt, RunOptions } from '../../../../src/extension/modules/chat/backend';
import { makeFolder } from '../../../support/folders';
import { binary, decoded, heic, imagesIn, png } from '../../../support/images';
import type { ModelServer, Script } from '../../../support/model-server';
import { refuse } from '../../../support/server-rules';
import { closeProjects, command, node, Project, read, serveModel } from '../../../support/workspace';
import { changes, elsewhere, exported } from './upkeep/archives';

const file = (shade: number) => ({ name: `${shade}.png`, bytes: png(shade) });
const shadesIn = (request: ModelServer['requests'][number]) =>
  imagesIn(request).map((image) => decoded(image).at(0, 0)[0]);

async function chat(script: Script = () => ({ text: 'Seen.' }), tree = {}) {
  const [project, server] = [await Project.open(tree), await serveModel(script)];
  const send = (prompt: Partial<Prompt>, options: Partial<RunOptions> = {}) =>
    project.workspace.runs.send(project.session, { text: 'Look.', ...prompt }, { model: server.access(), ...options });
  return { project, server, send, last: () => server.requests.at(-1)! };
}

describe('sending images', () => {
  afterEach(closeProjects);

  it('takes a pasted image and a file of the workspace, with no words, and shows them in the transcript', async () => {
    const { project, send, last } = await chat(undefined, { 'mock.txt': binary(png(2)) });
    await send({ text: '', files: [file(1)], attachments: [{ path: 'mock.txt' }] });

    assert.deepEqual(shadesIn(last()), [1, 2]);
    assert.match(JSON.stringify(last().body), /\[image: 1\.png\]\\n\[image: mock\.txt\]/);
    const [item] = await project.transcript();
    assert.ok(item.kind === 'user' && item.images);
    assert.deepEqual([item.text, item.images.map(({ name }) => name)], ['', ['1.png', 'mock.txt']]);
    assert.deepEqual(Buffer.from(await project.workspace.images.bytes(item.images[0].hash)), png(1));
  });

  it('takes an image that steers a run', async () => {
    const { project, send, last } = await chat(async (_request, index) => {
      if (index === 0) await project.workspace.runs.steer(project.session, { text: 'This.', files: [file(7)] });
      return { text: 'Seen.' };
    });
    await send({});
    assert.deepEqual(shadesIn(last()), [7]);
  });

  it('stores nothing of a message with a bad image, too many, or a file that it must not take', async () => {
    const { project, send } = await chat(undefined, { 'IMG.jpg': binary(heic) });
    const outside = (name: string, text: string) => ({ files: [{ name, bytes: Buffer.from(text) }] });
    await assert.rejects(send({ attachments: [{ path: 'IMG.jpg' }] }), /IMG\.jpg is in the HEIC format/);
    await assert.rejects(send({ files: Array(9).fill(file(1)) }), /can have 8 images, and this has 9/);
    await assert.rejects(send(outside('.env', 'KEY=1')), /likely to hold a secret/);
    await assert.rejects(send(outside('a.zip', 'PK\x03\x04\0\0\0\x01')), /neither a text nor an image/);
    await assert.rejects(send(outside('a.log', 'x'.repeat(60_000))), /has 60,000 characters.*Attach a part/);
    assert.deepEqual(await project.transcript(), []);
  });

  it('is refused if the model is known to take none, and such a model is told of one that it reads', async () => {
    const { server, send, last } = await chat([{ calls: [read('a.png')] }], { 'a.png': binary(png()) });
    server.models.reply = {
      body: JSON.stringify({ data: [{ id: 'scripted', architecture: { input_modalities: ['text'] } }] }),
    };
    await assert.rejects(send({ files: [file(1)] }), /scripted takes no images.*Choose a model that does/);

    await send({});
    assert.deepEqual(imagesIn(last()), []);
    assert.match(last().messages.at(-1)!.text, /this model takes no images/);
  });

  it('goes on without an image that the server refuses, says so, and still sends the next', async () => {
    const { project, send, last } = await chat(
      (request, index) => {
        if (shadesIn(request).includes(13)) return refuse('Something is wrong with messages[1]');
        return index === 1 ? { calls: [read('good.png')] } : { text: 'Seen.' };
      },
      { 'good.png': binary(png(5)) },
    );
    assert.equal((await send({ files: [file(13)] })).status, 'completed');
    assert.deepEqual(shadesIn(last()), [5]);
    assert.match(JSON.stringify(last().body), /server refused it/);
    assert.match(JSON.stringify(await project.transcript()), /Something is wrong.*The image is left out/);

    await send({ files: [file(6)] });
    assert.deepEqual(shadesIn(last()), [6]);
  });

  it('keeps an image through a passing failure of a model that is named for its vision', async () => {
    const { server, send, last } = await chat((_request, index) =>
      index === 0 ? refuse('llama-vision is overloaded', 503) : { text: 'Seen.' },
    );
    await send({ files: [file(1)] }, { model: { ...server.access(), model: 'llama-vision' } });
    assert.deepEqual(shadesIn(last()), [1]);
  });

  it('keeps the newest for a server that takes only a few', async () => {
    const { send, last } = await chat((request) =>
      imagesIn(request).length > 2 ? refuse('At most 2 image(s) may be provided in one request.') : { text: 'Seen.' },
    );
    await send({ files: [1, 2, 3, 4].map(file) });
    assert.deepEqual(shadesIn(last()), [3, 4]);
  });

  it('has at most 16 in a request, and leaves out the older half at once', async () => {
    const { server, send, last } = await chat();
    for (let turn = 1; turn <= 5; turn++) await send({ files: Array(4).fill(file(turn)) });
    assert.deepEqual(
      server.requests.map((request) => imagesIn(request).length),
      [4, 8, 12, 16, 8],
    );
    assert.deepEqual([...new Set(shadesIn(last()))], [4, 5]);
    assert.equal(JSON.stringify(last().body).match(/Images here are left out/g)?.length, 3);
  });

  it('scales an image to a small window, and drops old ones before it summarises anything', async () => {
    const { project, send, last } = await chat(() => ({ text: 'Seen.', usage: { inputTokens: 0, outputTokens: 0 } }));
    for (const shade of [1, 2, 3, 4])
      await send(
        { text: `Turn ${shade}.`, files: [{ name: 'a.png', bytes: png(shade, 1600, 1600) }] },
        { contextTokens: 14_000 },
      );

    assert.ok(decoded(imagesIn(last())[0]).width < 1600);
    assert.deepEqual(shadesIn(last()), [4]);
    assert.match(JSON.stringify(last().body), /Turn 1\./);
    assert.doesNotMatch(JSON.stringify(await project.transcript()), /summar/);
  });

  it('travels in an archive and in a readable export, with a text from elsewhere', async () => {
    const { project, server, send, last } = await chat();
    await send({ files: [file(9), { name: '..', bytes: Buffer.from('a stack trace') }] });
    const there = await elsewhere(project);
    await changes(there, await exported(project));
    await there.workspace.runs.send(there.session, { text: 'Again.' }, { model: server.access() });
    assert.deepEqual(shadesIn(last()), [9]);
    assert.match(JSON.stringify(last().body), /outside-the-workspace>\\na stack trace/);

    const folder = path.join(makeFolder(), 'export');
    await project.workspace.upkeep.exportReadable('job', folder);
    const transcripts = path.join(folder, 'transcripts');
    const markdown = fs.readFileSync(path.join(transcripts, fs.readdirSync(transcripts)[0]), 'utf8');
    assert.deepEqual(fs.readFileSync(path.join(transcripts, /!\[.*\]\((.*)\)/.exec(markdown)![1])), png(9));
  });
});

describe('read_file on an image', () => {
  afterEach(closeProjects);

  it('shows it with its true size, and refuses a damaged one beside it', async () => {
    const project = await Project.open({
      'wide.png': binary(png(3, 4000, 100)),
      'cut.png': binary(png().subarray(0, 40)),
    });
    await project.attempt([read('wide.png'), read('cut.png')]);

    const results = project.lastRequest.messages.filter(({ role }) => role === 'tool').map(({ text }) => text);
    assert.match(results[0], /^wide\.png: an image of 4000 × 100 pixels, shown at 2000 × 50\./);
    assert.match(results[1], /^Error: cut\.png is a damaged PNG/);
    assert.deepEqual(shadesIn(project.lastRequest), [3]);
  });

  it('shows what a command made: staged, ignored or in its temporary folder', async () => {
    const project = await Project.open({ '.gitignore': 'out.png\n' });
    const save = (to: string, shade: number) =>
      `fs.writeFileSync(${to}, Buffer.from('${png(shade).toString('hex')}', 'hex'));`;
    const script = `var fs = require('fs');${save("'new.png'", 1)}${save("'out.png'", 2)}${save("require('os').tmpdir() + '/shot.png'", 3)}`;
    const calls = [command(node(script)), read('new.png'), read('out.png'), read('$TMPDIR/shot.png')];
    await project.attempt(calls, { allowedCommands: 'all' });
    assert.deepEqual(shadesIn(project.lastRequest), [1, 2, 3]);
  });
});
