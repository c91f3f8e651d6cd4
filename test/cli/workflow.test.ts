import assert from 'node:assert/strict';
import type { TaskView, WorkflowView } from '../../src/extension/modules/chat/backend';
import { agentsScript } from '../support/tasks';
import { call, cleanUp, lines, Project } from './project';

const release = `description: Draft, then polish
phases:
  - name: draft
    prompt: Draft {{goal}}
    gate: reviewer
  - name: polish
    prompt: Polish {{goal}}
`;

describe('the CLI, on workflows', () => {
  let project: Project;
  beforeEach(() => {
    project = new Project({
      'a.txt': lines,
      '.greenroom/workflows/release.yaml': release,
      '.greenroom/workflows/broken.yaml': release.replace('gate:', 'gaet:'),
    });
  });
  afterEach(cleanUp);

  it("lists the project's and the built-in ones, with the line of a mistake", async () => {
    assert.deepEqual(
      (await project.json(['workflow', 'list'])).map(({ name }: WorkflowView) => name),
      ['broken', 'plan-implement-verify', 'release', 'reproduce-fix-verify'],
    );
    assert.match((await project.run(['workflow', 'list'])).stdout, /line 5[^]*release {2}draft → polish/);
  });

  it('starts no session for a wrong name, goal, option or file', async () => {
    const { options } = await project.model([]);
    for (const [code, ...args] of [
      [2, 'release', 'Notes'],
      [2, 'release', ' ', ...options],
      [2, 'release', 'Notes', ...options, '--max-workers', '0'],
      [2, 'release', 'Notes', ...options, '--context-tokens', '10'],
      [2, 'release', 'Notes', ...options, '--session', 'any'],
      [1, 'nonsense', 'Notes', ...options],
      [1, 'broken', 'Notes', ...options],
    ] as [number, ...string[]][]) {
      await project.run(['workflow', 'run', ...args], code);
    }
    assert.deepEqual([await project.json(['sessions']), await project.json(['workflow', 'history'])], [[], []]);
  });

  it('runs one through a budget, a denial and its correction, and lists the execution', async () => {
    const { options } = await project.model(
      agentsScript({ workers: ({ task }) => [call.write(`${task}.txt`, 'new\n')] }),
    );
    const started = await project.json(['workflow', 'run', 'release', 'Notes', ...options, '--max-steps', '1'], 3);
    assert.equal(started.status, 'paused');
    const [gate] = (await project.json(['resume'], 3)).gates;
    assert.match((await project.run(['status'])).stdout, /Workflow release: ✓ draft {2}… polish/);
    await project.run(['deny', gate.id, '--comment', 'Shorter']);
    await project.run(['approve', (await project.json(['resume'], 3)).gates[0].id]);
    const { usage, context, ...result } = await project.json(['resume']);
    assert.deepEqual(usage, (await project.json(['status'])).monitor.usage);
    assert.equal(context, undefined);
    assert.deepEqual(result, {
      session: started.session,
      status: 'completed',
      stagedFiles: 3,
      gates: [],
    });
    assert.deepEqual(
      (await project.json(['tasks'])).map(({ phase, stage }: TaskView) => `${phase} ${stage}`),
      ['draft merged', 'polish denied', 'polish merged'],
    );
    assert.deepEqual((await project.json(['workflow', 'history']))[0].phases[0].changed, ['1.txt']);
    assert.match((await project.run(['workflow', 'history'])).stdout, /release +completed +2\/2 phases.*Notes\n$/);
  });
});
