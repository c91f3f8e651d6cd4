import assert from 'node:assert/strict';
import { lineOfCall } from '../../../../src/webview/chat/call-line';
import { closeProjects, edit, lines, Project, read } from '../../../support/workspace';

describe("the line that a call's row opens", () => {
  afterEach(closeProjects);

  it('is where the real tools say that they read or edited', async () => {
    const project = await Project.open({ 'a.txt': lines(20), 'b.txt': '[Lines 7–8 of 9.]\nmore\n' });
    const part = { tool: 'read_file', args: { path: 'a.txt', offset: 5, limit: 2 } };
    await project.agent(part, read('b.txt'), edit('a.txt', 'line 12\n', 'twelve\n'));

    const calls = (await project.transcript()).filter((item) => item.kind === 'tool');

    assert.deepEqual(calls.map(lineOfCall), [5, undefined, 12]);
  });
});
