import assert from 'node:assert/strict';
import MarkdownIt from 'markdown-it';
import type { DecisionFilter } from '../../../../../src/extension/modules/chat/backend';
import { personName } from '../../../../../src/extension/modules/chat/backend/workspace/services';
import { closeProjects, Project, write } from '../../../../support/workspace';
import { command, decide, nextFork, nextSession, turn } from './turns';

describe('the decision log', () => {
  let project: Project;
  const subjects = async (filter?: DecisionFilter) =>
    (await project.workspace.history.decisions(filter)).map(({ subject }) => subject);
  beforeEach(async () => (project = await Project.open()));
  afterEach(closeProjects);

  it("lists the agent's decisions and the person's answers, newest first, and filters them", async () => {
    const { gates, review, history } = project.workspace;
    await turn(project, 'Cart', decide('Use a Café map'), write('src/cart.ts', 'x\n'), write('b.ts', 'y\n'));
    await review.accept(project.session, { paths: ['src'] });
    await review.reject(project.session, { paths: ['b.ts'] }, 'Not needed');
    const first = await nextSession(project);
    await turn(project, 'Clean', command('rm b.ts'));
    await gates.deny((await gates.list())[0]!.id, 'Too risky');
    await turn(project, 'List', command('ls'));
    await gates.approve((await gates.list())[0]!.id);

    const all = await history.decisions();
    assert.deepEqual(
      all.map(({ kind, subject, by, title }) => [kind, subject, by, title]),
      [
        ['approval', 'ls', personName(), 'Clean'],
        ['denial', 'rm b.ts', personName(), 'Clean'],
        ['rejection', 'b.ts:1', personName(), 'Cart'],
        ['decision', 'Use a Café map', 'agent', 'Cart'],
      ],
    );
    assert.deepEqual(await subjects({ kind: 'denial' }), ['rm b.ts']);
    assert.deepEqual(await subjects({ session: first }), ['b.ts:1', 'Use a Café map']);
    assert.deepEqual(await subjects({ path: 'src' }), ['Use a Café map']);
    assert.deepEqual(await subjects({ path: 'b.ts' }), ['rm b.ts', 'b.ts:1', 'Use a Café map']);
    assert.deepEqual(await subjects({ words: 'SIMPLER cafe' }), ['Use a Café map']);
    assert.deepEqual(await subjects({ since: all[1]!.at }), ['ls', 'rm b.ts']);
    await assert.rejects(subjects({ since: 'a while' }), { code: 'invalid' });
  });

  it('leaves out a rejection that was undone, and keeps those before and after it', async () => {
    const { review } = project.workspace;
    await turn(project, 'Cart', ...['a.ts', 'b.ts', 'c.ts'].map((name) => write(name, 'x\n')));
    await review.reject(project.session, { paths: ['a.ts'] });
    await review.reject(project.session, { paths: ['b.ts'] }, 'A slip');
    await review.undo(project.session);
    await review.reject(project.session, { paths: ['c.ts'] });

    assert.deepEqual(await subjects({}), ['c.ts:1', 'a.ts:1']);
  });

  it('shows once what a fork inherited, and nothing else of a deleted session', async () => {
    await turn(project, 'One', decide('Shared'));
    const point = (await project.transcript()).at(-1)!.place!;
    await turn(project, 'Two', decide('Private'));
    const parent = await nextFork(project, point);
    assert.deepEqual(await subjects(), ['Private', 'Shared']);
    assert.deepEqual(await subjects({ session: project.session }), ['Shared']);
    await project.workspace.sessions.delete(parent);
    assert.deepEqual(
      (await project.workspace.history.decisions()).map(({ subject, session }) => [subject, session]),
      [['Shared', project.session]],
    );
  });

  it('exports Markdown in which what was written stays text', async () => {
    const reasoning = ['<img src=x> ![a](http://b) `c` **d** &amp; \\', '# e', '- f', '1. g', '===', '    h', '| i |'];
    await turn(project, '*Title*', decide('A\n# B #', { reasoning: reasoning.join('\n\n'), alternatives: ['> j'] }));
    const markdown = new MarkdownIt({ html: true });
    const html = markdown.render(await project.workspace.history.decisionsMarkdown());
    assert.equal([...new Set(html.match(/(?<=<)\w+/g))].join(' '), 'h1 h2 ul li strong br');
    assert.equal(html.match(/<(h\d|ul)>/g)!.length, 3);
    for (const text of [...reasoning, '*Title*', '# B #', '> j']) {
      assert.ok(html.includes(markdown.utils.escapeHtml(text.trim())), text);
    }
  });

  it('refuses a date that it would have to guess at', async () => {
    for (const since of ['7', '01/02/2025', '2025-13-01']) {
      await assert.rejects(project.workspace.history.decisions({ since }), /is not a date/);
    }
  });
});
