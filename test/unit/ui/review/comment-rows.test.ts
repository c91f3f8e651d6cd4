import assert from 'node:assert/strict';
import {
  rowMeant,
  rowsOfPlace,
  targetOfRows,
} from '../../../../src/extension/modules/chat/ui/review/comments/comment-rows';
import { closeProjects, edit, lines, Project, read } from '../../../support/workspace';

describe("a comment's rows in the inline review", () => {
  afterEach(closeProjects);

  it('are those that were selected, without the removed ones if staged ones are among them', async () => {
    const project = await Project.open({ 'a.txt': lines(4) });
    await project.agent(read('a.txt'), edit('a.txt', 'line 2\nline 3\n', 'two\n'));
    const { session, workspace } = project;
    // Its rows are: line 1, the removed lines 2 and 3, two, line 4.
    const review = (await workspace.review.document(session, 'a.txt'))!;

    for (const [first, last] of [
      [0, 0],
      [1, 2],
      [2, 4],
      [5, 5],
    ] as const)
      await workspace.comments.add(session, targetOfRows(review, { first, last }), 'Here');

    assert.deepEqual(
      (await workspace.comments.list(session)).map((each) => [each.quote, ...Object.values(rowsOfPlace(review, each))]),
      [
        ['line 1', 0, 0],
        ['line 2\nline 3', 1, 2],
        ['two\nline 4', 3, 4],
        ['line 4', 4, 4],
      ],
    );
    assert.deepEqual(
      [0, 1, 2, 3, 4].map((cursor) => rowMeant(review, cursor)),
      [0, 3, 2, 3, 4],
      'from the start of a change, a comment goes on its new lines',
    );
  });
});
