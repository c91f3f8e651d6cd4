import assert from 'node:assert/strict';
import MarkdownIt from 'markdown-it';
import { delegate, report, review } from '../../../support/tasks';
import { closeProjects, command, write } from '../../../support/workspace';
import { taskProject } from './task-project';

const sectionOf = (card: string, heading: string) => card.split('\n## ').find((part) => part.startsWith(heading))!;

describe("a task's card", () => {
  afterEach(closeProjects);

  it('sets what really ran apart from what the worker claims, and has every review and the decision', async () => {
    let round = 0;
    const { project, options, send, tasks } = await taskProject({
      architect: [delegate({ goal: 'Add a', scope: 'Only a', deliverables: 'The file', evidence: 'A test run' })],
      workers: { 1: [write('a.txt', 'one\n'), command('exit 3'), report(), report({ evidence: 'All tests pass' })] },
      reviewers: { 1: [() => (round++ === 0 ? review('request_changes', 'Prove it') : review('approve', 'Fine'))] },
    });
    const { workspace, session } = project;
    await send({ allowedCommands: 'all', verify: 'exit 1' });
    const { gate } = (await tasks())[0]!;
    const open = await workspace.tasks.card(session, '1');

    assert.match(open, /^# Task 1: Add a\n\n- \*\*Status:\*\* in-progress, waiting for approval\n/);
    assert.match(sectionOf(open, 'Input'), /Add a[^]*Only a/);
    assert.match(sectionOf(open, 'Expected output'), /The file[^]*A test run/);
    assert.match(sectionOf(open, 'Report'), /own words[^]*> All tests pass/);
    assert.match(sectionOf(open, 'Commands that really ran'), /Exit code 3\*\*\n\n```text\nexit 3\n```\n$/);
    assert.match(sectionOf(open, 'Verify'), /Failed[^]*exit 1/);
    assert.match(sectionOf(open, 'Review'), /1: reviewer-1 asked for changes[^]*Prove it[^]*2: reviewer-1 approved/);
    assert.match(sectionOf(open, 'Changes'), /```diff\n[^]*\n\+one\n```\n$/);
    assert.ok(sectionOf(open, 'Decision').includes(gate!));

    await workspace.gates.deny(gate!, 'It fails');
    await workspace.runs.resume(session, options);
    const { at, hash } = (await tasks())[0]!.approval!;
    assert.ok(open.includes(hash));
    assert.match(
      sectionOf(await workspace.tasks.card(session, '1'), 'Decision'),
      new RegExp(`Denied by[^]*${at}[^]*${hash}[^]*> It fails`),
    );
  });

  it('makes no markup of what a model or a person wrote', async () => {
    const structureWith = async (text: string) => {
      const { project, options, send, tasks } = await taskProject({
        architect: [delegate({ goal: text, scope: text, deliverables: text, evidence: text })],
        workers: { 1: [write('a.md', text), report({ changes: text, evidence: text })] },
        reviewers: { 1: [review('approve', text)] },
      });
      await send();
      await project.workspace.gates.approve((await tasks())[0]!.gate!, { comment: text });
      await project.workspace.runs.resume(project.session, options);
      const card = await project.workspace.tasks.card(project.session, '1');
      return new MarkdownIt({ html: true, linkify: true }).render(card).match(/<(?!br>)[^>]+>/g);
    };
    const markup =
      '![a](https://example.com/a.png) <img src=a>\n\n## Verify\r**Passed**\n```\n````\n---\n- a\n1. a\n    b';
    assert.deepEqual(await structureWith(markup), await structureWith('Plain'));
  });

  it('is refused for a task that does not exist', async () => {
    const { project } = await taskProject({});
    await assert.rejects(project.workspace.tasks.card(project.session, '7'), { code: 'not-found', message: /"7"/ });
  });
});
