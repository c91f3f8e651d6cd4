import assert from 'node:assert/strict';
import fs from 'node:fs';
import { makeFolder, readTree, type Node } from '../../../support/folders';
import { closeProjects, Project, write } from '../../../support/workspace';

const CONFIG = '.greenroom/config.json';
const withSettings = (settings: object) => ({ [CONFIG]: JSON.stringify({ settings }) });

async function open(tree: Record<string, Node> = {}, roots?: string[]) {
  const user = await Project.open(tree, roots);
  return { user, project: user.workspace.project };
}

describe("A project's config", () => {
  afterEach(closeProjects);

  it('starts with a guessed name and stack and a prompt that works, and is never overwritten', async () => {
    const manifest = JSON.stringify({ name: 'shop', dependencies: { react: '19' } });
    const { user, project } = await open({ 'package.json': manifest, 'tsconfig.json': '{}' });
    assert.deepEqual((await project.init()).created, [CONFIG, '.greenroom/prompts/critique.md']);
    assert.match((await project.about())!, /Name: shop\nTech stack: TypeScript, Node.js, React$/);
    assert.match((await project.expand({ text: '/critique' })).text, /^Review the project, looking for bugs/);

    user.save({ [CONFIG]: 'broken, but mine' });
    const before = user.tree();
    assert.deepEqual(await project.init(), { file: user.file(CONFIG), created: [] });
    assert.deepEqual(user.tree(), before);
  });

  it('tells a host the file and the line of a mistake, until it is corrected', async () => {
    const { user, project } = await open({ [CONFIG]: '{\r\n"settings": {\r\n"maxSteps": "5" } }' });
    const problem = 'settings.maxSteps must be a whole number above 0, without quotes';
    assert.deepEqual(await project.mistake(), { file: user.file(CONFIG), line: 3, problem });
    await project.set('settings.maxSteps', 5);
    assert.equal(await project.mistake(), undefined);
  });

  it('takes typed text as what the key holds', async () => {
    const { project } = await open();
    await Promise.all([
      project.set('projectName', '2048'),
      project.set('techStack', '["Go", "C"]'),
      project.set('settings.maxSteps', '20'),
      project.set('settings.verify', 'true'),
      project.set('settings.encoding.*.bas', 'cp437'),
    ]);
    const settings = { maxSteps: 20, verify: 'true', encoding: { '*.bas': 'cp437' } };
    assert.deepEqual(await project.get(), { projectName: '2048', techStack: ['Go', 'C'], settings });
    assert.equal(await project.get('settings.encoding.*.bas'), 'cp437');
    await project.set('settings.maxSteps', undefined);
    assert.equal(await project.get('settings.maxSteps'), undefined);
    await assert.rejects(project.get('techstack'), /nearest is techStack/);
  });

  it('keeps comments, the BOM, the encoding, line endings, indentation and the mode', async () => {
    const file = (text: string) => ({ hex: Buffer.from(`\uFEFF${text}`, 'utf16le').toString('hex'), mode: '750' });
    const { user, project } = await open({ [CONFIG]: file('{\r\n\t"scenario": "é" // ours\r\n}') });
    await project.set('settings.maxSteps', 5);
    const after = '{\r\n\t"scenario": "é", // ours\r\n\t"settings": {\r\n\t\t"maxSteps": 5\r\n\t}\r\n}';
    assert.deepEqual(user.tree(), { [CONFIG]: file(after) });
  });

  it("refuses a character that the file's encoding lacks", async () => {
    const { project } = await open({
      [CONFIG]: { hex: Buffer.from('{"scenario": "Un café à côté"}', 'latin1').toString('hex') },
    });
    await assert.rejects(project.set('projectName', '🙂'), { code: 'refused', message: /Save it as UTF-8/ });
  });

  it('writes nothing that is wrong, and lets a wrong value be corrected', async () => {
    const tree = withSettings({ maxSteps: 'many', encoding: 'gbk' });
    const { user, project } = await open(tree);
    const refused: [key: string, value: string, message: RegExp][] = [
      ['settings.maxSteps', '-1', /settings\.maxSteps must be .*Nothing was written/],
      ['scenario', 'fine', /settings\.maxSteps must be/],
      ['settings.apiKey', 'x', /looks like a secret/],
      ['settings.model', `sk-${'a1'.repeat(20)}`, /settings\.model looks like a secret/],
      ['settings.allowSecretFiles', 'true', /can't come from a project/],
      ['settings.encoding.*.c', 'big5', /a glob would replace/],
      ['settings', '{}', /one at a time/],
    ];
    for (const [key, value, message] of refused)
      await assert.rejects(project.set(key, value), { code: 'invalid', message });
    assert.deepEqual(user.tree(), tree);
    await project.set('settings.maxSteps', '3');
    assert.equal(await project.get('settings.maxSteps'), 3);
  });

  it('writes through a link inside the project, and through no other', async () => {
    const { user, project } = await open({ [CONFIG]: { symlink: '../team.json' }, 'team.json': '{ "scenario": "a" }' });
    await project.set('scenario', 'b');
    assert.deepEqual(user.tree(), { [CONFIG]: { symlink: '../team.json' }, 'team.json': '{ "scenario": "b" }' });

    const outside = makeFolder({ 'a.json': '{}' });
    const links = [
      [CONFIG, `${outside}/a.json`],
      [CONFIG, `${outside}/new.json`],
      ['.greenroom', '.git'],
      ['.greenroom', outside],
    ] as const;
    for (const [name, symlink] of links) {
      fs.rmSync(user.file('.greenroom'), { recursive: true });
      user.save({ '.git': { folder: true }, [name]: { symlink } });
      await assert.rejects(project.set('scenario', 'c'), { code: 'refused' });
    }
    await assert.rejects(project.init(), { code: 'refused' });
    assert.deepEqual(readTree(outside), { 'a.json': '{}' });
  });

  it('tells the agent what the file says now, within bounds, and never what the agent staged', async () => {
    const { user, project } = await open();
    assert.equal(await project.about(), undefined);
    user.save({ [CONFIG]: JSON.stringify({ projectName: 'Mine', scenario: 'x'.repeat(100_000) }) });
    assert.ok((await project.about())!.length < 5000);
    user.save({ [CONFIG]: '{"projectName": "Saved"}' });
    await user.agent({ tool: 'read_file', args: { path: CONFIG } }, write(CONFIG, '{"projectName": "Staged"}'));
    await user.agent();
    assert.match(JSON.stringify(user.lastRequest), /Name: Saved/);
    assert.equal(await project.get('projectName'), 'Saved');
  });

  it('takes settings from the first root, and describes every root', async () => {
    const config = (projectName: string, maxSteps: number) => JSON.stringify({ projectName, settings: { maxSteps } });
    const { project } = await open({ [`web/${CONFIG}`]: config('Web', 1), [`api/${CONFIG}`]: config('Api', 2) }, [
      'web',
      'api',
    ]);
    assert.equal((await project.settings()).values.maxSteps, 1);
    assert.match((await project.about())!, /web\/\.greenroom.*Name: Web.*api\/\.greenroom.*Name: Api/s);
  });
});

describe("Consent to a project's settings", () => {
  afterEach(closeProjects);

  const withheld = async (user: Project) => (await user.workspace.project.settings()).withheld;
  const shownHash = async (user: Project) => (await user.workspace.project.settings()).sensitive!.hash;
  const consent = async (user: Project) => user.workspace.project.consent(await shownHash(user));

  it('lasts until a sensitive value changes or it is revoked', async () => {
    const { user } = await open(withSettings({ verify: 'a', model: 'm' }));
    assert.deepEqual(await withheld(user), ['model', 'verify']);
    await consent(user);
    await user.reopen();
    user.save(withSettings({ model: 'm', maxSteps: 3, verify: 'a' }));
    assert.equal((await user.workspace.project.settings()).values.verify, 'a');

    user.save(withSettings({ verify: 'b', model: 'm' }));
    assert.deepEqual(await withheld(user), ['model', 'verify']);
    await consent(user);
    await user.workspace.project.revoke();
    assert.deepEqual(await withheld(user), ['model', 'verify']);
  });

  it('fails if the values changed since they were shown', async () => {
    const { user, project } = await open(withSettings({ verify: 'a' }));
    const hash = await shownHash(user);
    user.save(withSettings({ verify: 'b' }));
    await assert.rejects(project.consent(hash), { code: 'stale' });
    assert.deepEqual(await withheld(user), ['verify']);
  });

  it("covers what a person sets, unless someone else's value would come with it", async () => {
    const { user, project } = await open();
    await project.set('settings.verify', 'mine');
    await project.set('settings.model', 'm');
    assert.deepEqual(await withheld(user), []);

    user.save(withSettings({ verify: 'theirs', model: 'm' }));
    await project.set('settings.model', 'n');
    await project.set('settings.maxSteps', 1);
    await project.set('settings.model', undefined);
    await project.set('scenario', 'x');
    assert.deepEqual(await withheld(user), ['verify']);
  });

  it('does not come back with a value that a person took out', async () => {
    const { user, project } = await open(withSettings({ verify: 'a' }));
    await consent(user);
    await project.set('settings.verify', undefined);
    user.save(withSettings({ verify: 'a' }));
    assert.deepEqual(await withheld(user), ['verify']);
  });

  it('counts for nothing in a read-only workspace, where nothing can be changed', async () => {
    const tree = withSettings({ verify: 'a', maxSteps: 2 });
    const { user } = await open(tree);
    await consent(user);
    await user.reopen({ readOnly: true });
    const { project } = user.workspace;
    assert.deepEqual(await withheld(user), ['verify']);
    assert.equal(await project.get('settings.maxSteps'), 2);
    for (const change of [() => project.init(), () => project.set('scenario', 'x'), () => consent(user)]) {
      await assert.rejects(change, { code: 'refused' });
    }
    assert.deepEqual(user.tree(), tree);
  });
});
