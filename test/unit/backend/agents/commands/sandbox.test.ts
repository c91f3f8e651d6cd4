/* Every file, socket and server that these commands aim at is the test's own. */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net, { type AddressInfo } from 'node:net';
import path from 'node:path';
import { makeFolder, readTree } from '../../../../support/folders';
import { closeProjects, command, node, Project, read, serveModel, type Call } from '../../../../support/workspace';
import { converse, git, isStored, onLinux, openRepository, restoreEnvironment, setEnvironment } from './setting';

const connect = (to: string | number) =>
  node(
    `require('net').connect(${JSON.stringify(to)}).on('connect', () => { console.log('connected'); process.exit() })`,
  );

async function listen(place: string | number) {
  const server = net.createServer((socket) => socket.on('error', () => undefined).end()).unref();
  await once(typeof place === 'string' ? server.listen(place) : server.listen(place, '127.0.0.1'), 'listening');
  return server;
}

/** The gate at which a run stops for `call`. */
async function gateFor(project: Project, call: Call, options = {}) {
  const steps = [{ calls: [call] }];
  const server = await serveModel(() => steps.shift() ?? { text: 'Done.' });
  const settings = { model: server.access(), ...options };
  assert.equal((await project.workspace.runs.send(project.session, { text: 'Go.' }, settings)).status, 'waiting');
  const resume = async () => (
    await project.workspace.runs.resume(project.session, settings),
    server.requests[1]!.messages.at(-1)!.text
  );
  return { ...(await project.workspace.gates.list())[0]!, resume };
}

onLinux('the sandbox (needs Linux)', () => {
  let home: string;
  beforeEach(() => {
    const secrets = ['.ssh/id_ed25519', '.aws/credentials', '.npmrc', 'code/other/.env', '.config/tool/token.json'];
    home = makeFolder({ notes: 'notes\n', ...Object.fromEntries(secrets.map((name) => [name, 'hunter2\n'])) });
    setEnvironment({ HOME: home });
  });
  afterEach(closeProjects);
  afterEach(restoreEnvironment);

  it('runs a command unasked, lets it write the tree and its own /tmp alone, and says so when it fails', async () => {
    const [project, before] = [await Project.open(), readTree(home)];
    const name = `/tmp/${path.basename(home)}.log`;
    const results = await project.attempt([
      command(`cat ~/notes > copy; echo log > ${name}`),
      read(name),
      command('echo x > ~/notes'),
      command(`sh -c 'mkdir ~/.tool' 2>&1 | tail`),
      command(`HOME=$TMPDIR sh -c 'mkdir ~/.tool'; echo "if (code === 'EROFS') say('Read-only file system')"`),
    ]);
    assert.match(results[3]!, /\[Exit code 0\. The sandbox may be the cause: .* HOME=\$TMPDIR/);
    assert.match(results[4]!, /^if .*\n\[Exit code 0\.\]$/);
    assert.deepEqual(results.slice(0, 2), ['[Exit code 0. It changed, and so staged: copy]', 'log\n']);
    assert.match(
      results[2]!,
      /Read-only file system\n\[Exit code 1\. The sandbox may be the cause: it can write only .* outside_sandbox/,
    );
    assert.deepEqual([readTree(home), project.tree(), fs.existsSync(name)], [before, {}, false]);
  });

  it("reaches no server or socket of the host's, even one that came after the run began, but does reach its own", async () => {
    const project = await Project.open();
    await converse(project, async (call) => {
      await call(command('true'));
      const socket = path.join(home, 'late.sock');
      const servers = [await listen(0), await listen(socket), await listen(`\0${socket}`)];
      for (const place of [(servers[0]!.address() as AddressInfo).port, socket, `\0${socket}`]) {
        assert.match(await call(command(connect(place))), /ECONNREFUSED[^]*only servers that were started in it/);
      }
      for (const server of servers) server.close();
      const own =
        "const net = require('net'); net.createServer().listen('/tmp/own', () => net.connect('/tmp/own', () => process.exit()))";
      assert.equal(await call(command(node(own))), '[Exit code 0.]');
    });
  });

  it("hides likely secrets in the workspace, the home folder, the environment and Greenroom's own data", async () => {
    setEnvironment({ MY_TOKEN: 'hunter2', DATABASE_URL: 'postgres://me:hunter2@db/app', PLAIN: 'visible' });
    const key = '-----BEGIN PRIVATE KEY-----\nhunter2hunter2hunter2\n';
    const project = await openRepository({ '.gitignore': '.env\n', '.env': 'A=hunter2\n', 'a.txt': '' });
    project.save({ 'deploy/server.pem': 'hunter2', 'deploy/plain': key });
    project.type('.env', 'A=hunter2 typed\n');
    git(project, 'remote', 'add', 'origin', 'https://me:hunter2@example.invalid/app.git');
    const data = path.dirname((await project.workspace.info()).store);
    setEnvironment({ PATH: `${process.env.PATH!}:${project.query.home!}` });
    const [result] = await project.attempt([
      command(
        `grep -rs hunter . ~; env; cat /proc/*/environ /proc/*/root$PWD/.env 2>&-; echo "[$(ls ${data})]"; cat .env`,
      ),
    ]);
    assert.doesNotMatch(result!, /hunter2/);
    assert.match(result!, /PLAIN=visible[^]*\[\]\n# Greenroom hides this file/);
    assert.match((await project.attempt([command('cat .env')], { allowSecretFiles: true }))[0]!, /^A=hunter2\n/);
  });

  it('shows an .npmrc that holds only settings', async () => {
    const text = 'save-exact=true\n//host.invalid/:_authToken=${NPM_TOKEN}\n';
    assert.deepEqual(await (await Project.open({ '.npmrc': text })).attempt([command('cat .npmrc')]), [
      `${text}[Exit code 0.]`,
    ]);
  });

  it('shows git no change in a secret that it tracks', async () => {
    const project = await openRepository({ '.npmrc': 'token=hunter2\n' });
    assert.deepEqual(await project.attempt([command('git diff; git add -A; git status -s')]), ['[Exit code 0.]']);
  });

  it('lets no secret into the store, and so into an export, whatever a command does to it', async () => {
    const project = await Project.open({ id_rsa: 'hunter2', '.env': 'hunter2\n' });
    const harm = command('chmod 600 id_rsa; cp .env copy; rm .env');
    for (const options of [{}, { allowedCommands: 'all' } as const]) await project.attempt([harm], options);
    assert.deepEqual(await project.changes(), []);
    assert.deepEqual([await isStored(project, 'hunter2'), await isStored(project, 'hunter2\n')], [false, false]);
  });

  it('is left only with approval, and then the real workspace is still out of reach', async () => {
    const project = await Project.open({ 'web/a': '' });
    const call = command(`cat ~/.npmrc; echo x > ${project.file('b')}`, { outside_sandbox: true, cwd: 'web' });
    const gate = await gateFor(project, call);
    assert.match(`${gate.subject} ${gate.why!}`, /^cd web && cat .* outside the sandbox/);
    await project.workspace.gates.approve(gate.id);
    assert.equal(await gate.resume(), 'hunter2\n[Exit code 0. It changed, and so staged: b]');
    assert.deepEqual(project.tree(), { 'web/a': '' });
  });

  it('is left by every command with a prefix that the user always allows', async () => {
    const project = await Project.open({ 'web/a': '' });
    const { gates } = project.workspace;
    const gate = await gateFor(project, command(`cat ${home}/notes`, { outside_sandbox: true }));
    await gates.approve(gate.id, { always: 'prefix' });
    assert.deepEqual(await gates.allowed(), ['cat *']);
    await gate.resume();
    assert.deepEqual(
      await project.attempt([command(`cd web && cat ${home}/.npmrc | cat`, { outside_sandbox: true })]),
      ['hunter2\n[Exit code 0.]'],
    );
    const other = await gateFor(project, command('sh install', { outside_sandbox: true }));
    await assert.rejects(gates.approve(other.id, { always: 'prefix' }), /Nothing was approved/);
  });

  it('takes no line that was allowed for a rule, although it ends in a star', async () => {
    const project = await Project.open();
    const gate = await gateFor(project, command('echo *', { outside_sandbox: true }));
    await project.workspace.gates.approve(gate.id, { always: true });
    await gate.resume();
    await gateFor(project, command('echo other', { outside_sandbox: true }));
  });

  it('is not used by one who wants to be asked about every command', async () => {
    assert.match(
      (await gateFor(await Project.open(), command('ls'), { askBeforeCommands: true })).why!,
      /You have chosen/,
    );
  });

  it('is missed at every command where there is none, with the way to get one', async () => {
    setEnvironment({ GREENROOM_SANDBOX: 'off' });
    assert.match(
      (await gateFor(await Project.open(), command('ls'))).why!,
      /every command needs approval\. .*Unset it/,
    );
  });
});
