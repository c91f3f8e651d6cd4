import assert from 'node:assert/strict';
import path from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { cleanUp, Project } from './project';
import { bundledCli } from './running';

const message = (id: number, method: string, params: object) =>
  `${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`;

describe('greenroom mcp', () => {
  afterEach(cleanUp);

  it('stages the edit of a client on the newest protocol, for the user to flush', async () => {
    const project = new Project({ 'a.txt': 'old\n' });
    const client = new Client({ name: 'Ada', version: '1' }, { versionNegotiation: { mode: { pin: '2026-07-28' } } });
    const args = [await bundledCli(), 'mcp', '-C', project.folder];
    const env = project.environment({}) as Record<string, string>;
    try {
      await client.connect(new StdioClientTransport({ command: process.execPath, args, env }));
      const file = path.join(project.folder, 'a.txt');
      await client.callTool({ name: 'write_file', arguments: { path: file, content: 'new\n' } });
    } finally {
      await client.close();
    }
    assert.deepEqual(project.tree(), { 'a.txt': 'old\n' });
    assert.match((await project.run(['show'])).stdout, /write_file .*a\.txt \(Ada\)/);
    await project.run(['flush', '--all']);
    assert.deepEqual(project.tree(), { 'a.txt': 'new\n' });
    assert.match((await project.run(['why', 'a.txt:1'])).stdout, /By Ada/);
  });

  it('serves the oldest protocol, passes over a broken line, prints only answers, and ends with its input', async () => {
    const running = await new Project().spawn(['mcp']);
    const clientInfo = { name: 'Old', version: '1' };
    running.stdin.write(message(1, 'initialize', { protocolVersion: '2024-11-05', capabilities: {}, clientInfo }));
    await running.printed('2024-11-05');
    running.stdin.write(`not JSON\n${message(2, 'tools/call', { name: 'list_dir' })}`);
    await running.printed('a.txt');
    running.stdin.end();
    const { code, stdout } = await running.ended;
    const answers = stdout.trimEnd().split('\n');
    assert.deepEqual([code, answers.map((line) => JSON.parse(line).id)], [0, [1, 2]]);
  });

  it('does not start on a session that is not there, or with --json', async () => {
    const project = new Project();
    const { stdout, stderr } = await project.run(['mcp', '--session', 'nothing'], 1);
    assert.equal(stdout, '');
    assert.match(stderr, /There is no session/);
    await project.run(['mcp', '--json'], 2);
  });
});
