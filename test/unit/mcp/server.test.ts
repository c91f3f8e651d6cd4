import assert from 'node:assert/strict';
import { Client, InMemoryTransport } from '@modelcontextprotocol/client';
import { createServer, type ServerOptions } from '../../../src/mcp/server';
import { closeProjects, Project } from '../../support/workspace';

async function connect({ workspace }: Project, options: ServerOptions = {}, name = 'Ada') {
  const [ours, theirs] = InMemoryTransport.createLinkedPair();
  await (await createServer(workspace, options)).connect(ours);
  const client = new Client({ name, version: '1' });
  await client.connect(theirs);
  const call = async (name: string, input: Record<string, unknown> = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: input });
    return { text: content.map((part) => (part.type === 'text' ? part.text : '')).join('\n'), isError };
  };
  return { client, call };
}

async function sessionsOf({ workspace, session }: Project) {
  return (await workspace.sessions.list()).filter(({ id }) => id !== session);
}

describe('the MCP server', () => {
  afterEach(closeProjects);

  it('offers only tools that read or stage, and starts no session for a look at them', async () => {
    const project = await Project.open();
    const { client } = await connect(project);
    const { tools } = await client.listTools();
    const marked = (hint: 'readOnlyHint' | 'destructiveHint') =>
      tools.filter(({ annotations }) => annotations?.[hint]).map(({ name }) => name);
    const reading = ['read_file', 'list_dir', 'search', 'recall'];
    const changing = ['edit_file', 'write_file', 'move_file', 'delete_file'];
    assert.deepEqual([marked('readOnlyHint'), marked('destructiveHint')], [reading, changing]);
    assert.deepEqual(
      tools.map(({ name }) => name),
      [...reading, ...changing, 'create_directory', 'record_decision'],
    );
    assert.deepEqual(tools[0]?.inputSchema.required, ['path']);
    assert.deepEqual(Object.keys(client.getServerCapabilities()!), ['tools']);
    assert.match(client.getInstructions()!, /stage each change/);
    for (const name of ['accept', 'flush', 'approve', 'run_command', 'delegate'])
      await assert.rejects(client.callTool({ name, arguments: {} }), /not found/);
    assert.deepEqual(await sessionsOf(project), []);
  });

  it('keeps the parallel first calls of a client, and those after a restart, in one session', async () => {
    const project = await Project.open();
    const { call } = await connect(project);
    await Promise.all(['a.txt', 'b.txt'].map((path) => call('write_file', { path, content: 'new\n' })));
    assert.equal((await (await connect(project)).call('list_dir')).text, 'a.txt\nb.txt');
    assert.equal((await (await connect(project, {}, 'Bob')).call('list_dir')).text, '[It is empty.]');
    const sessions = (await sessionsOf(project)).map(({ title, stagedFiles }) => `${title} ${stagedFiles}`);
    assert.deepEqual(sessions.sort(), ['Ada 2', 'Bob 0']);
    assert.deepEqual(project.tree(), {});
  });

  it('answers bad input with a tool error, forgives a null, and passes on a rejection', async () => {
    const project = await Project.open({ 'a.txt': 'a\n' });
    const { call } = await connect(project, { session: project.session });
    const wrong = await call('edit_file', { path: ['a.txt'] });
    assert.ok(wrong.isError);
    assert.match(wrong.text, /arguments of edit_file are wrong/);
    await call('write_file', { path: 'a.txt', content: 'b\n' });
    await project.workspace.review.reject(project.session, { all: true }, 'Keep it');
    const { text, isError } = await call('read_file', { path: 'a.txt', offset: null });
    assert.equal(isError, false);
    assert.match(text, /^a\n\n<greenroom>[^]*Keep it/);
  });

  it('says that its session was deleted, and starts another unless the user had named it', async () => {
    const project = await Project.open();
    const [free, tied] = [await connect(project), await connect(project, { session: project.session })];
    await free.call('write_file', { path: 'a.txt', content: 'a\n' });
    for (const { id } of await project.workspace.sessions.list()) await project.workspace.sessions.delete(id);
    assert.match((await free.call('list_dir')).text, /^Error: The user deleted your session/);
    assert.deepEqual(await free.call('list_dir'), { text: '[It is empty.]', isError: false });
    assert.match((await tied.call('list_dir')).text, /^Error: There is no session/);
    assert.match((await tied.call('list_dir')).text, /^Error: There is no session/);
  });

  it('stages nothing for a call that its client cancels', async () => {
    const project = await Project.open();
    const { client, call } = await connect(project, { session: project.session });
    const controller = new AbortController();
    // The call waits for the editor's unsaved texts, and is cancelled meanwhile.
    project.editors.unsaved = async () => {
      controller.abort();
      await client.ping();
      return [];
    };
    const write = { name: 'write_file', arguments: { path: 'a.txt', content: 'a\n' } };
    await assert.rejects(client.callTool(write, { signal: controller.signal }));
    assert.equal((await call('list_dir')).text, '[It is empty.]');
  });
});
