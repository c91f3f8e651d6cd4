import assert from 'node:assert/strict';
import { MonitorFeed } from '../../../../src/extension/modules/chat/ui/tasks/monitor-feed';
import type { MonitorUpdate } from '../../../../src/extension/modules/chat/ui/tasks/protocol';
import { closeProjects, Project } from '../../../support/workspace';

/** A read starts in the next microtask. */
const untilReading = () => Promise.resolve();

describe("a session's feed to the monitor", () => {
  let project: Project;
  let posted: MonitorUpdate[];
  let feed: MonitorFeed;

  beforeEach(async () => {
    project = await Project.open();
    posted = [];
    feed = new MonitorFeed(project.workspace.tasks, project.session, (reading) => posted.push(reading));
  });

  afterEach(closeProjects);

  it('answers any number of changes during a read with one more read', async () => {
    const first = feed.refresh();
    await untilReading();
    await Promise.all([first, ...Array.from({ length: 50 }, () => feed.refresh())]);

    assert.deepEqual(
      posted.map(({ type }) => type),
      ['view', 'view'],
    );
  });

  it('says that a session was deleted', async () => {
    await project.workspace.sessions.delete(project.session);

    await feed.refresh();

    assert.deepEqual(posted, [{ type: 'deleted' }]);
  });

  it('says nothing once it is closed, even of a read under way', async () => {
    const refreshed = feed.refresh();
    await untilReading();
    feed.close();
    await refreshed;

    assert.deepEqual(posted, []);
  });
});
