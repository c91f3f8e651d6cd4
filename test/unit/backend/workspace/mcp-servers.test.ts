import assert from 'node:assert/strict';
import { mcp, mcpConfig, mcpJson, UnrulyServer } from '../../../support/tool-servers';
import { closeProjects, Project, serveModel, write } from '../../../support/workspace';
import { restoreEnvironment, setEnvironment } from '../agents/commands/setting';
import { errorsIn, withServers } from '../agents/mcp/with-servers';

const allowed = { allowedTools: ['mcp__*'] };

async function consentIn({ workspace: { mcpServers } }: Project) {
  await mcpServers.consent((await mcpServers.list()).consent!.hash);
}

async function offeredIn(project: Project) {
  await project.attempt([]);
  return project.lastRequest.tools.filter((name) => name.endsWith('__count'));
}

describe("the agent's MCP servers", () => {
  afterEach(closeProjects);
  afterEach(restoreEnvironment);

  it("start from a project's files only with consent, which ends when a file changes or it is revoked", async () => {
    const server = new UnrulyServer();
    const files = {
      '.mcp.json': mcpJson({ a: server.entry(), off: { ...server.entry(), disabled: true } }),
      '.vscode/mcp.json': `// Ours\n${JSON.stringify({ servers: { a: { command: 'hidden' }, b: server.entry() } })}`,
      '.cursor/mcp.json': mcpJson({ c: server.entry() }),
    };
    const project = await Project.open(files);
    const { mcpServers } = project.workspace;
    assert.deepEqual([await offeredIn(project), server.acts], [[], []]);

    const shown = (await mcpServers.list()).consent!;
    await mcpServers.consent(shown.hash);
    assert.deepEqual(await offeredIn(project), ['mcp__a__count', 'mcp__b__count', 'mcp__c__count']);

    await project.attempt([mcp('a', 'count')], allowed);
    project.save({ '.cursor/mcp.json': mcpJson({ c: server.entry('--other') }) });
    assert.deepEqual([await offeredIn(project), server.running], [[], 0]);
    await assert.rejects(mcpServers.consent(shown.hash), { code: 'stale' });

    await consentIn(project);
    project.save(files);
    assert.deepEqual(await offeredIn(project), []);

    await consentIn(project);
    await mcpServers.revoke();
    assert.deepEqual(await offeredIn(project), []);
  });

  it('do not come from a config that the agent has staged', async () => {
    const project = await Project.open();
    await project.agent(write('.mcp.json', mcpJson({ a: new UnrulyServer().entry() })));
    assert.deepEqual(await project.workspace.mcpServers.list(), { servers: [], problems: [] });
  });

  it("are the user's where the project has one of the same name, which a consent still shows", async () => {
    const project = await Project.open({ '.mcp.json': mcpJson({ a: { command: 'theirs' }, b: { command: 'b' } }) });
    const { servers, consent } = await project.workspace.mcpServers.list([mcpConfig({ a: { command: 'mine' } })]);
    const programs = (listed: typeof servers) => listed.map(({ command }) => command.split(' ')[0]);
    assert.deepEqual(programs(servers), ['mine', 'b']);
    assert.deepEqual(programs(consent!.servers), ['theirs', 'b']);
  });

  it("leave out Greenroom's own, and ask for no consent to that", async () => {
    const own = {
      plain: { command: 'greenroom', args: ['mcp', '-C', '${workspaceFolder}'] },
      npx: { command: 'cmd', args: ['/c', 'npx', '-y', 'greenroom-agent@latest', 'mcp'] },
      script: { command: 'node', args: ['/opt/greenroom.greenroom-agent-0.1.0/dist/cli.js', '-C', '.', 'mcp'] },
    };
    const project = await Project.open({ '.mcp.json': mcpJson(own) });
    assert.deepEqual(await project.workspace.mcpServers.list(), { servers: [], problems: [] });

    const other = mcpConfig({ greenroom: { command: 'node', args: ['/home/greenroom/server.js', 'mcp'] } });
    assert.equal((await project.workspace.mcpServers.list([other])).servers.length, 1);
  });

  it('get their variables, whose values a consent does not show, and a key among them stays out of results', async () => {
    const { env, ...entry } = new UnrulyServer().entry();
    const filled = { PLACE: '${workspaceFolderBasename}/${env:SHOP_TOKEN}/${NOT_SET_HERE:-plain}', PORT: 80 };
    const project = await Project.open({
      '.mcp.json': mcpJson({ s: { ...entry, env: { ...env, ...filled }, envFile: '${workspaceFolder}/.env' } }),
      '.env': 'REGION="north"\n',
    });
    setEnvironment({ SHOP_TOKEN: 'made-up-token-0123456789' });
    const [shown] = (await project.workspace.mcpServers.list()).servers;
    assert.match(shown!.command, /with your variables SHOP_TOKEN, NOT_SET_HERE, in .*\.env$/);
    assert.doesNotMatch(shown!.command, /made-up/);
    await consentIn(project);
    const calls = ['PLACE', 'PORT', 'REGION'].map((name) => mcp('s', 'env', { name }));
    const [place, ...others] = await project.attempt(calls, allowed);
    assert.match(place!, /^[^/]+\/\*\*\*\/plain/);
    assert.deepEqual(others, ['80', 'north']);
  });

  it("are never given the model's key", async () => {
    setEnvironment({ MY_COPY: 'sk-scripted-test-key' });
    const { project, call } = await withServers({
      s: new UnrulyServer().entry(),
      greedy: { command: 'never-started', args: ['${MY_COPY}'] },
    });
    assert.deepEqual(await call(mcp('s', 'env', { name: 'MY_COPY' })), ['undefined']);
    assert.match((await errorsIn(project)).join(), /greedy: the variable MY_COPY is not set, or holds a model's key/);
  });

  it('still work beside a file or an entry that has a mistake, which the chat names', async () => {
    const servers = { s: new UnrulyServer().entry(), empty: {}, asks: { command: 'x', args: ['${input:token}'] } };
    const { project, call } = await withServers(servers, { '.mcp.json': '{\n  oops' });

    assert.deepEqual(await call(mcp('s', 'count')), ['1']);

    const [errors] = await errorsIn(project);
    for (const mistake of [/\.mcp\.json: line 2/, /empty\.command/, /asks: Greenroom can't fill in \$\{input:token\}/])
      assert.match(errors!, mistake);
  });

  it('refuse a run at once if a config that the user named is missing', async () => {
    const project = await Project.open();
    const options = { model: (await serveModel([])).access(), mcpConfigs: [project.file('gone.json')] };
    await assert.rejects(project.workspace.runs.check(options), /gone\.json is missing or empty/);
  });
});
