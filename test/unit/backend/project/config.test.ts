import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { CONFIG_PATH, readConfig } from '../../../../src/extension/modules/chat/backend/project/config';
import { makeFolder, type Node } from '../../../support/folders';

const read = (config: Node) => readConfig(makeFolder({ [CONFIG_PATH]: config }));
const settings = (values: object) => JSON.stringify({ settings: values }, undefined, 2);
const KEY = `sk-proj-${'aB3'.repeat(12)}`;

describe('Reading a config', () => {
  const text = '// Ours\n{\n  "projectName": "Café 店", /* yes */\n  "techStack": ["Go",],\n}\n';
  const spellings: [string, Node][] = [
    ['comments and trailing commas', text],
    ['a BOM and CRLF', `\uFEFF${text.replaceAll('\n', '\r\n')}`],
    ['CR alone', text.replaceAll('\n', '\r')],
    ['UTF-16', { hex: Buffer.from(`\uFEFF${text}`, 'utf16le').toString('hex') }],
    ['UTF-16 without a BOM', { hex: Buffer.from(text, 'utf16le').swap16().toString('hex') }],
  ];
  for (const [name, config] of spellings) {
    it(`takes ${name}`, async () =>
      assert.deepEqual(await read(config), { projectName: 'Café 店', techStack: ['Go'] }));
  }

  it('takes a missing file, an empty one and one of comments as saying nothing', async () => {
    assert.deepEqual([await readConfig(makeFolder()), await read(''), await read('// later')], [{}, {}, {}]);
  });

  const mistakes: [name: string, config: Node, message: RegExp][] = [
    ['a missing comma', '{\r\n"scenario": "a"\r\n"projectName": "b"}', /config\.json, line 3: .*comma expected/],
    ['a wrong type', settings({ model: 'm', maxSteps: '9' }), /line 4: settings\.maxSteps must be a whole number/],
    ['a limit of zero', settings({ maxTokens: 0 }), /line 3: settings\.maxTokens must be a whole number above 0/],
    ['a wrong item', settings({ allowedCommands: ['a', 1] }), /line 5: settings\.allowedCommands must be text/],
    ['allowing all commands', settings({ allowedCommands: 'all' }), /allowedCommands must be a list/],
    ['a wrong encoding', settings({ encoding: { '*.c': 'x' } }), /line 4: settings\.encoding\.\*\.c must name a known/],
    ['a misspelt key', settings({ maxStep: 1 }), /line 3: "settings\.maxStep" .* nearest is settings\.maxSteps/],
    ['swapped letters', settings({ modle: 'm' }), /nearest is settings\.model/],
    ['another spelling', settings({ max_token: 1 }), /nearest is settings\.maxTokens/],
    ['a key at the wrong level', '{"model": "m"}', /nearest is settings\.model/],
    ['a key like no other', '{"__proto__": {}}', /"__proto__" is not a known key/],
    ['a repeated key', '{"settings": {"verify": "a",\n"verify": "b"}}', /line 2: settings\.verify is given twice/],
    ['a list for a config', '[]', /the config must be an object/],
    ['a command that hides a part', settings({ verify: 'npm test\n\nrm x' }), /verify must be one line/],
    ['reordered text', settings({ allowedCommands: ['a\u202Eb'] }), /without invisible characters/],
    ['allowSecretFiles', settings({ allowSecretFiles: true }), /can't come from a project/],
    ['endless brackets', '['.repeat(500_000), /nested too deeply/],
    ['a huge file', ' '.repeat(2 ** 21), /larger than 1 MB/],
    ['a binary file', { hex: '000102030000ff' }, /not text/],
  ];
  for (const [name, config, message] of mistakes) {
    it(`explains ${name}`, () => assert.rejects(read(config), { code: 'misconfigured', message }));
  }

  const secrets: [name: string, config: string][] = [
    ['under a name for one', settings({ apiKey: 'hunter2' })],
    ['under another name', settings({ model: KEY })],
    ['in a comment', `{}\n\n// ${KEY}`],
    ['in an address', settings({ baseUrl: 'https://me:hunter2@example.com/v1' })],
  ];
  for (const [name, config] of secrets) {
    it(`refuses a secret ${name}, says why and does not repeat it`, () =>
      assert.rejects(read(config), { message: /^(?!.*(hunter2|aB3aB3)).*line 3: .*everyone who has the project/ }));
  }

  it('does not wait for a pipe', async () => {
    const folder = makeFolder({ '.greenroom': { folder: true } });
    execFileSync('mkfifo', [CONFIG_PATH], { cwd: folder });
    await assert.rejects(readConfig(folder), /not a regular file/);
  });
});
