import assert from 'node:assert/strict';
import { openWorkspace, type TranscriptItem, type Workspace } from '../../../../src/extension/modules/chat/backend';
import type { SessionMessage } from '../../../../src/extension/modules/chat/ui/chat/protocol';
import { SessionFeed } from '../../../../src/extension/modules/chat/ui/chat/session-feed';
import { makeFolder } from '../../../support/folders';

/** A read starts in the next microtask. */
const untilReading = () => Promise.resolve();

describe("a session's feed to the chat page", () => {
  let workspace: Workspace;
  let session: string;
  let posted: SessionMessage[];
  let feed: SessionFeed;

  const types = () => posted.map(({ type }) => type);

  before(async () => {
    workspace = await openWorkspace({ query: { kind: 'at', path: makeFolder(), home: makeFolder() } }, {});
  });

  beforeEach(async () => {
    session = await workspace.sessions.create('A session');
    posted = [];
    feed = new SessionFeed(workspace.sessions, session, (message) => posted.push(message));
  });

  after(() => workspace.close());

  it('answers any number of changes during a fetch with one more fetch', async () => {
    const first = feed.refresh();
    await untilReading();
    await Promise.all([first, ...Array.from({ length: 50 }, () => feed.refresh())]);

    assert.deepEqual(types(), ['latest', 'latest']);
  });

  it('repeats what streamed during a fetch, whose result may be older', async () => {
    const item: TranscriptItem = { id: 'a', kind: 'assistant', text: 'Hel', reasoning: '', state: 'streaming' };
    const fetched = feed.refresh();
    await untilReading();
    feed.stream(item);
    await fetched;

    assert.deepEqual(types(), ['streamed', 'latest', 'streamed']);
  });

  it('says nothing once the page has moved to another session', async () => {
    const fetched = feed.refresh();
    await untilReading();
    feed.close();
    await fetched;

    assert.deepEqual(posted, []);
  });

  it('tells the page when the session cannot be read', async () => {
    await workspace.sessions.delete(session);
    await feed.refresh();

    assert.deepEqual(types(), ['unreadable']);
  });
});
