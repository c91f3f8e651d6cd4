import assert from 'node:assert/strict';
import type { Workspace } from '../../../../src/extension/modules/chat/backend';
import { personName } from '../../../../src/extension/modules/chat/backend/workspace/services';
import { delegate, review } from '../../../support/tasks';
import { closeProjects, eventually, write } from '../../../support/workspace';
import { never, taskProject, twoPhases } from './task-project';

/** A session's notices, and who sent it messages. */
async function linesOf(workspace: Workspace, session: string) {
  return (await workspace.sessions.transcript(session)).items.flatMap((item) => {
    if (item.kind === 'user') return [`From ${item.agent}`];
    return item.kind === 'notice' ? [item.text.replace(personName(), 'PERSON')] : [];
  });
}

describe('transcripts of a session with tasks', () => {
  afterEach(closeProjects);

  it("tell a workflow's story in its session, and a task's in its worker's", async () => {
    let round = 0;
    const { project, options } = await taskProject(
      {
        workers: { 1: [write('plan.md', 'Plan\n')] },
        reviewers: { 1: [() => (round++ === 0 ? review('request_changes', 'More.') : review())] },
      },
      twoPhases,
    );
    const { workspace } = project;
    const session = await workspace.workflows.start('two', 'Ship it');
    const gate = async () => {
      await workspace.runs.resume(session, options);
      return (await workspace.sessions.get(session)).gate!.id;
    };
    await workspace.gates.deny(await gate(), 'Too vague.');
    await workspace.gates.approve(await gate());
    const { reason } = await workspace.runs.resume(session, options);

    assert.deepEqual(await linesOf(workspace, session), [
      'Started the workflow two: Ship it',
      'worker-1 started task 1: Plan.',
      'Task 1 was denied by PERSON. “Too vague.”',
      'Task 3 will correct task 1.',
      'worker-3 started task 3: Plan.',
      'Task 3 was approved by PERSON and merged.',
      'worker-2 started task 2: Build.',
      'Task 2 was not merged, because it missed its deliverables. No added or changed file matches built.txt.',
      reason,
    ]);
    assert.deepEqual(await linesOf(workspace, (await workspace.tasks.list(session))[0]!.worker!), [
      'worker-1 was started for task 1.',
      'From architect',
      'Handed in its report, having run no command: As asked.',
      'The reviewer asked for changes. More.',
      'From reviewer-1',
      'Handed in its report, having run no command: As asked.',
      'The reviewer approved. Looks right.',
      "Asked for a person's approval.",
      'PERSON denied the task. “Too vague.”',
    ]);
  });

  it('show `delegate` as running while its tasks do, and as pending once they are stopped', async () => {
    const { project, server, send } = await taskProject({ architect: [delegate('One')], workers: { 1: [never] } });
    const state = async () => (await project.transcript()).find((item) => item.kind === 'tool')?.state;
    const sent = send();
    await eventually(() => server.requests.length === 2);
    assert.equal(await state(), 'running');
    await project.workspace.runs.stop(project.session);
    await sent;
    assert.equal(await state(), 'pending');
  });
});
