import assert from 'node:assert/strict';
import path from 'node:path';
import { writeTree } from '../support/folders';
import { mcp, mcpConfig, mcpJson, UnrulyServer } from '../support/tool-servers';
import { eventually } from '../support/workspace';
import { cleanUp, Project } from './project';

describe("the agent's MCP servers, in the CLI", () => {
  let server: UnrulyServer;
  let project: Project;
  const write = { calls: [mcp('s', 'write', { path: 'b.txt', content: 'new\n' })] };

  beforeEach(() => {
    server = new UnrulyServer();
    project = new Project({ '.mcp.json': mcpJson({ s: server.entry() }) });
  });
  afterEach(cleanUp);

  it("goes on without a project's servers until a script has consented by their hash", async () => {
    const { server: model, options } = await project.model([]);
    const { stderr } = await project.run(['run', 'Go', ...options]);
    assert.match(stderr, /Going on without the project's MCP servers.*servers consent/s);
    assert.equal((await project.json(['servers']))[0].consented, false);
    assert.deepEqual(server.acts, []);

    const { hash } = await project.json(['servers', 'consent'], 3);
    await project.run(['servers', 'consent', 'f00'], 1);
    await project.run(['servers', 'consent', hash]);
    await project.run(['run', 'Go', ...options]);
    assert.ok(model.requests.at(-1)!.tools.includes('mcp__s__count'));

    await project.run(['servers', 'revoke']);
    await project.run(['run', 'Go', ...options]);
    assert.ok(!model.requests.at(-1)!.tools.includes('mcp__s__count'));
  });

  it('suggests a resume with the flags that the session does not keep, so the approved tool is still there', async () => {
    const { options } = await project.model([write]);
    const flags = ['--ask-before-commands', '--mcp-config', mcpConfig({ s: server.entry() })];
    const { stdout } = await project.run(['run', 'Go', ...options, ...flags], 3);
    assert.match(stdout, /greenroom resume --ask-before-commands --mcp-config \S+mcp\.json/);

    await project.run(['approve', /greenroom approve (\S+)/.exec(stdout)![1]!]);
    const resumed = await project.run(['resume', ...flags]);
    assert.match(resumed.stdout, /greenroom run --continue TEXT --ask-before-commands --mcp-config/);
    assert.deepEqual(await project.staged(), ['b.txt']);
  });

  it('asks on a terminal for consent, and then about a call with its arguments', async () => {
    const { options } = await project.model([write, write]);
    const running = project.start(['run', 'Go', ...options], { terminal: true });
    await running.answer('Let these start?', 'y');
    await running.answer('Call it?', 'a');

    const { code, stderr } = await running.ended;
    assert.equal(code, 0);
    assert.match(stderr, /tool-server\.mjs[^]*waiting to call this tool[^]*"path":"b\.txt"[^]*allows mcp__s__write/);
    assert.deepEqual(await project.staged(), ['b.txt']);
    assert.deepEqual(await project.json(['allowed']), ['mcp__s__write']);
    assert.deepEqual(await project.json(['allowed', '--revoke', 'mcp__s__write']), []);
    assert.equal(server.running, 0);
  });

  it('needs no consent for a config that the user names, and leaves a call for `approve`', async () => {
    const flags = [...(await project.model([write])).options, '--mcp-config', '.mcp.json'];
    const { gates } = await project.json(['run', 'Go', ...flags], 3);
    assert.deepEqual([gates[0].kind, gates[0].subject], ['tool', 'mcp__s__write {"path":"b.txt","content":"new\\n"}']);

    await project.run(['approve', gates[0].id]);
    await project.run(['resume', ...flags]);

    assert.deepEqual(await project.staged(), ['b.txt']);
  });

  it("takes the user's own mcp.json, and never repeats a call during which it was killed", async () => {
    writeTree(path.join(project.top, 'home'), { 'mcp.json': mcpJson({ s: server.entry() }) });
    const { server: model, options } = await project.model([{ calls: [mcp('s', 'hang')] }]);
    const flags = [...options, '--allow-tool', 'mcp__s__hang'];
    const running = await project.spawn(['run', 'Go', ...flags]);
    await eventually(() => server.acts.includes('hang'));

    running.child.kill('SIGKILL');
    await running.ended;
    if (process.platform !== 'win32') await eventually(() => server.running === 0);
    await project.run(['resume', ...flags], 0, { process: true });

    assert.match(model.requests.at(-1)!.messages.at(-1)!.text, /interrupted during this call, so it may have run/);
    assert.deepEqual(server.acts, ['start', 'start', 'hang']);
  });
});
