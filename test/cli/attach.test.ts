import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { makeFolder } from '../support/folders';
import { binary, heic, imagesIn, png } from '../support/images';
import { cleanUp, Project } from './project';
import { bundledCli } from './running';

describe('the CLI, on images and attachments', () => {
  afterEach(cleanUp);

  it('attaches images and texts, from the workspace and from elsewhere', async () => {
    const project = new Project({ 'a.txt': 'inside\n', 'logo.png': binary(png(1)) });
    const desktop = makeFolder({ 'Screen Shot.png': binary(png(2)), 'build.log': 'it broke\n' });
    const { server, options } = await project.model([]);
    const files = ['a.txt', 'logo.png', path.join(desktop, 'Screen Shot.png'), path.join(desktop, 'build.log')];
    await project.run(['run', 'Look', ...options, ...files.flatMap((file) => ['--attach', file])], 0, {
      process: true,
    });

    assert.deepEqual(imagesIn(server.requests[0]), [png(2), png(1)]);
    assert.match(JSON.stringify(server.requests[0].body), /a\.txt.*inside.*build\.log.*it broke/);
    assert.match((await project.run(['show'])).stdout, /with Screen Shot\.png\n> with logo\.png\n> with a\.txt/);
  });

  it('refuses what it cannot attach before it makes a session', async () => {
    const project = new Project({
      'a.bin': binary(Buffer.from([0, 1, 2, 0, 0, 0, 9])),
      'cut.png': binary(png().subarray(0, 50)),
    });
    const desktop = makeFolder({ 'IMG.HEIC': binary(heic) });
    const { options } = await project.model([]);
    const refusals = [
      [path.join(desktop, 'IMG.HEIC'), /HEIC format.*Convert it/],
      [path.join(desktop, 'gone.png'), /Can't attach .*gone\.png/],
      [desktop, /Can't attach/],
      ['cut.png', /^[^\n]*damaged PNG[^\n]*\n$/],
      ['a.bin', /binary file/],
      ['gone.txt', /gone\.txt/],
    ] as const;
    for (const [file, why] of refusals) {
      const { code, stderr } = await (await project.spawn(['run', 'Look', ...options, '--attach', file])).ended;
      assert.notEqual(code, 0);
      assert.match(stderr, why);
    }
    assert.deepEqual(await project.json(['sessions']), []);
  });

  it('refuses a secret from elsewhere that only its folder or the target of its link gives away', async () => {
    const project = new Project();
    const home = makeFolder({ '.aws/credentials': 'hunter2', '.kube/config': 'hunter2', '.env': 'KEY=hunter2' });
    fs.symlinkSync('.env', path.join(home, 'settings.txt'));
    const { server, options } = await project.model([]);
    for (const file of ['.aws/credentials', '.kube/config', 'settings.txt']) {
      const { stderr } = await project.run(['run', 'Look', ...options, '--attach', path.join(home, file)], 1);
      assert.match(stderr, /likely to hold a secret/);
    }
    assert.equal(server.requests.length, 0);
  });

  it("attaches a folder of the workspace as its paths, without any file's text", async () => {
    const project = new Project({ 'src/a.txt': 'inside\n', 'src/.env': 'KEY=hunter2\n', 'b.txt': '' });
    const { server, options } = await project.model([]);
    for (const folder of ['src/', '.']) {
      await project.run(['run', 'Look', ...options, '--attach', folder]);
      const { text } = server.requests.at(-1)!.messages.at(-1)!;
      assert.match(text, /src\/a\.txt/);
      assert.equal(text.includes('b.txt'), folder === '.');
      assert.doesNotMatch(text, /inside|\.env|hunter2/);
    }
  });

  it('gives an MCP client an image that it reads', async () => {
    const project = new Project({ 'logo.png': binary(png()) });
    const client = new Client({ name: 'Ada', version: '1' });
    const args = [await bundledCli(), 'mcp', '-C', project.folder];
    const env = project.environment({}) as Record<string, string>;
    try {
      await client.connect(new StdioClientTransport({ command: process.execPath, args, env }));
      const { content } = await client.callTool({ name: 'read_file', arguments: { path: 'logo.png' } });
      assert.deepEqual(content, [
        { type: 'text', text: 'logo.png: an image of 40 × 30 pixels.' },
        { type: 'image', mimeType: 'image/png', data: png().toString('base64') },
      ]);
    } finally {
      await client.close();
    }
  });
});
