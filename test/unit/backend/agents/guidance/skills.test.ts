import assert from 'node:assert/strict';
import path from 'node:path';
import { makeFolder } from '../../../../support/folders';
import { closeProjects, lines, Project, write } from '../../../../support/workspace';
import { restoreEnvironment } from '../commands/setting';
import { noticesOf, openInside, promptOf, saveOwn, useHome } from './told';

const skill = (name: string, description: string, body = 'The steps.') =>
  `---\nname: ${name}\ndescription: ${description}\n---\n${body}\n`;
const readSkill = (name: string, more: object = {}) => ({ tool: 'read_skill', args: { name, ...more } });
const listIn = (prompt: string) => prompt.split('read_skill first:\n')[1];

describe('skills', () => {
  afterEach(async () => {
    await closeProjects();
    restoreEnvironment();
  });

  it('cost nothing where there are none', async () => {
    const project = await Project.open({ '.claude/skills/README.md': '', '.claude/skills/empty': { folder: true } });
    await project.attempt([]);
    assert.doesNotMatch(JSON.stringify(project.lastRequest.body), /read_skill/);
    assert.deepEqual(await noticesOf(project), []);
  });

  it("are listed by name and description, the nearest of a name first and the user's last", async () => {
    useHome({
      '.claude/skills/pdf/SKILL.md': skill('pdf', 'Mine.'),
      '.agents/skills/notes/SKILL.md': skill('notes', 'Takes notes.'),
    });
    const project = await openInside(
      {
        '.claude/skills/release/SKILL.md': skill('release', 'Of the top.'),
        '.github/skills/pdf/SKILL.md': skill('pdf', 'Ours.'),
        'web/.agents/skills/release/SKILL.md': skill('release', 'Of the web.'),
      },
      'web',
    );
    saveOwn(project, { 'skills/own/SKILL.md': skill('own', 'In Greenroom.') });
    const list = listIn(await promptOf(project));
    assert.equal(list, '- release: Of the web.\n- pdf: Ours.\n- own: In Greenroom.\n- notes: Takes notes.');
    assert.deepEqual(await noticesOf(project), ['Skills available: release, pdf, own, notes']);
  });

  it('are understood as people write them', async () => {
    const project = await Project.open({
      '.claude/skills/a/SKILL.md': `\ufeff${skill('a', '"Quoted."')}`.replaceAll('\n', '\r\n'),
      '.claude/skills/b/SKILL.md': `\n${skill('b', '>\n  Folded\n  lines.')}`,
      '.claude/skills/c/SKILL.md': skill('c', 'Use when: a colon comes.'),
      '.claude/skills/d/SKILL.md': '# No front matter\nSteps.',
      '.claude/skills/e/SKILL.md': skill('2048', 'Fixes issue #12 and more.'),
      '.claude/skills/f/SKILL.md': '---\ndescription: >\n  Beside a\n  mistake.\nargument-hint: [a] [b]\n---\nSteps.',
      '.claude/skills/g/SKILL.md': '---\n- a list\n---\nSteps.',
    });
    assert.deepEqual(listIn(await promptOf(project))!.split('\n'), [
      '- a: Quoted.',
      '- b: Folded lines.',
      '- c: Use when: a colon comes.',
      '- d: No front matter',
      '- 2048: Fixes issue #12 and more.',
      '- f: Beside a mistake.',
      '- g: Steps.',
    ]);
  });

  it('are read on demand, in parts, with the files beside them, and the chat shows it', async () => {
    const home = useHome({
      '.claude/skills/pdf/SKILL.md': skill('pdf', 'Fills forms.', 'See reference/forms.md.'),
      '.claude/skills/pdf/reference/forms.md': lines(9),
    });
    const project = await Project.open();
    assert.doesNotMatch(await promptOf(project), /See reference/);
    const [main, part] = await project.agent(
      readSkill('PDF'),
      readSkill('pdf', { file: 'reference/forms.md', offset: 3, limit: 1 }),
    );
    assert.ok(main!.includes(`forms.md.\n[Its folder, ${path.join(home, '.claude/skills/pdf')}, also has: reference/`));
    assert.match(part!, /^line 3\n/);
    assert.deepEqual(
      (await project.transcript()).flatMap((item) => (item.kind === 'tool' ? `${item.name} ${item.subject}` : [])),
      ['read_skill PDF', 'read_skill pdf reference/forms.md'],
    );
  });

  it('give no file outside their folder, no secret, and nothing that the agent has staged', async () => {
    const outside = makeFolder({ 'SKILL.md': skill('far', 'Private.') });
    const project = await Project.open({
      '.claude/skills/a/SKILL.md': skill('a', 'A.'),
      '.claude/skills/a/.env': 'Private.',
      '.claude/skills/a/link': { symlink: path.join(outside, 'SKILL.md') },
      '.claude/skills/far': { symlink: outside },
    });
    for (const file of ['link', '../far/SKILL.md', path.join(outside, 'SKILL.md')])
      assert.match(await project.refusal(readSkill('a', { file })), /outside the folder/);
    assert.match(await project.refusal(readSkill('a', { file: '.env' })), /a secret/);
    assert.match(await project.refusal(readSkill('a', { file: 'gone' })), /no such file/);
    assert.match(await project.refusal(readSkill('far')), /There is no skill far\. There are: a\./);
    const [, text] = await project.agent(write('.claude/skills/a/SKILL.md', 'My own orders.'), readSkill('a'));
    assert.match(text!, /The steps/);
    assert.match((await noticesOf(project))[1]!, /far\/SKILL\.md: it leads outside the project/);
  });

  it('leave out of the list one that only the user may call for', async () => {
    const text = skill('deploy', 'Deploys.\ndisable-model-invocation: true');
    const project = await Project.open({ '.claude/skills/deploy/SKILL.md': text });
    assert.doesNotMatch(await promptOf(project), /deploy/i);
    assert.match((await project.agent(readSkill('deploy')))[0]!, /The steps/);
  });

  it('take a bounded part of the prompt, however many there are, and can all be read', async () => {
    const names = Array.from({ length: 200 }, (_, index) => `skill-number-${index}`);
    const files = names.map((name) => [`.agents/skills/${name}/SKILL.md`, skill(name, 'Does much. '.repeat(200))]);
    const project = await Project.open(Object.fromEntries(files));
    const list = listIn(await promptOf(project, { contextTokens: 32_000 }))!;
    assert.ok(list.length < 2000);
    assert.match(list, /^skill-number-0, .* and \d+ more$/);
    assert.match((await project.agent(readSkill('skill-number-99')))[0]!, /The steps/);
  });
});
