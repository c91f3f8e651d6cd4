import assert from 'node:assert/strict';
import { blobOf, type Blob } from '../../../../src/extension/modules/chat/backend/events/blob';
import type { SessionEvent } from '../../../../src/extension/modules/chat/backend/events/events';
import { httpProviders, type ContentPart } from '../../../../src/extension/modules/chat/backend/events/messages';
import { SessionLog } from '../../../../src/extension/modules/chat/backend/storage/session-log';
import { closeProjects, Project, serveModel } from '../../../support/workspace';
import { noise } from '../storage/appends';
import { withStore } from '../storage/sqlite/workload';
import { changes, elsewhere, exported } from './upkeep/archives';

const [pasted, returned] = [blobOf(noise('pasted', 60)), blobOf(noise('returned', 60))];
const base64 = ({ bytes }: Blob) => Buffer.from(bytes).toString('base64');
const captioned = (text: string, { hash }: Blob): ContentPart[] => [
  { type: 'text', text },
  { type: 'image', hash, mediaType: 'image/png' },
];

/** A session in which the user sent an image, and the first of two calls gave another. */
async function withImages(blobs = [pasted, returned]) {
  const project = await Project.open();
  const call = (id: string) => ({ type: 'tool-call', id, name: 'read_file', input: { path: id } }) as const;
  const result = (callId: string, parts: ContentPart[]): SessionEvent => ({
    type: 'call-finished',
    caller: { kind: 'model', callId },
    parts,
    failed: false,
    changed: [],
  });
  const [model, usage] = [{ provider: 'demo', model: 'demo' } as const, { inputTokens: 0, outputTokens: 0 }];
  const events: SessionEvent[] = [
    { type: 'messages-sent', messages: [{ from: 'user', parts: captioned('Like this', pasted), attachments: [] }] },
    { type: 'response-finished', step: 2, model, parts: [call('a'), call('b')], usage },
    result('a', captioned('A chart', returned)),
    result('b', [{ type: 'text', text: 'Plain' }]),
  ];
  const { store } = await project.workspace.info();
  await withStore(store, (opened) => new SessionLog(opened).update(project.session, () => ({ events, blobs })));
  return project;
}

/** The body of the request that a session's next turn sends. */
async function nextRequest({ workspace, session }: Project, provider?: (typeof httpProviders)[number]) {
  const server = await serveModel(() => ({ text: 'Seen.' }));
  const outcome = await workspace.runs.send(session, { text: 'Well?' }, { model: server.access(provider) });
  assert.equal(outcome.status, 'completed');
  return JSON.stringify(server.requests[0].body);
}

describe('an image in a message or a result', () => {
  afterEach(closeProjects);

  for (const provider of httpProviders) {
    it(`reaches a model through ${provider}, a result's after all the results of its step`, async () => {
      const body = await nextRequest(await withImages(), provider);
      const places = ['Like this', base64(pasted), 'A chart', 'Plain', base64(returned), 'Well?'].map((text) =>
        body.indexOf(text),
      );
      assert.ok(places[0] > 0);
      assert.deepEqual(
        places,
        places.toSorted((a, b) => a - b),
      );
    });
  }

  it('is named in the transcript', async () => {
    const items = await (await withImages()).transcript();
    assert.deepEqual(
      items.map((item) => 'images' in item && item.images?.[0].hash),
      [pasted.hash, returned.hash, false],
    );
  });

  it('outlives a cleanup and the deletion of a forked session, and travels in an archive', async () => {
    const here = await withImages();
    const { history, sessions, upkeep } = here.workspace;
    const fork = await history.fork(here.session);
    await sessions.delete(here.session);
    await upkeep.cleanUp('job', { sessions: [] });
    here.session = fork;
    const there = await elsewhere(here);
    await changes(there, await exported(here));
    await there.workspace.upkeep.cleanUp('job', { sessions: [] });

    const body = await nextRequest(there);
    assert.ok(body.includes(base64(pasted)) && body.includes(base64(returned)));
  });

  it('goes with the last session that needs it', async () => {
    const { workspace, session } = await withImages();
    await workspace.sessions.delete(session);
    await workspace.upkeep.cleanUp('job', { sessions: [] });
    const reading = withStore((await workspace.info()).store, (store) => store.blob(pasted.hash));
    await assert.rejects(reading, { code: 'not-found' });
  });

  it('is reported to the model as lost if its bytes are gone, and the session goes on', async () => {
    const body = await nextRequest(await withImages([returned]));
    assert.ok(body.includes('[image]\\n[An image here was lost.]') && body.includes(base64(returned)));
  });
});
