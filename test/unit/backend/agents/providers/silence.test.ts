import assert from 'node:assert/strict';
import {
  createModel,
  timingsFor,
} from '../../../../../src/extension/modules/chat/backend/agents/providers/create-model';
import { followNetworkSettings } from '../../../../../src/extension/modules/chat/backend/system/network-settings';
import { closeNetwork, portOf, startProxy } from '../../../../support/network';
import { closeProjects, Project, serveModel } from '../../../../support/workspace';
import { ask, failureOf } from './asking';

describe('a server that sends nothing while its model works', () => {
  const never = () => new Promise<never>(() => undefined);

  afterEach(async () => {
    followNetworkSettings(() => Promise.resolve({}));
    closeNetwork();
    await closeProjects();
  });

  it('is given 30 minutes if it is local and 5 if not, unless the user says otherwise', () => {
    const limitFor = (baseUrl?: string, seconds?: number) =>
      timingsFor({ provider: 'openai', model: 'm', baseUrl }, seconds).silenceMs;

    assert.deepEqual([limitFor('http://localhost:11434/v1'), limitFor('http://gpu-box/v1')], [1_800_000, 1_800_000]);
    assert.deepEqual([limitFor(), limitFor('https://models.test/v1')], [300_000, 300_000]);
    assert.deepEqual([limitFor(undefined, 7), limitFor(undefined, 1e9)], [7000, 2 ** 31 - 1]);
  });

  it('is not asked again if it is local, and the run names the setting', async () => {
    const [server, project] = [await serveModel(never), await Project.open()];

    const options = { model: server.access(), silenceSeconds: 0.05 };
    const { status, reason } = await project.workspace.runs.send(project.session, { text: 'Go.' }, options);

    assert.equal(status, 'failed');
    assert.match(reason!, /went silent.*--silence-seconds or greenroom.silenceSeconds/);
    assert.ok(server.requests.length <= 1);
  });

  it('is tried three times if it is distant', async () => {
    const server = await serveModel(never);
    const proxy = await startProxy(portOf(server.url));
    followNetworkSettings(() => Promise.resolve({ proxy: proxy.url, noProxy: ['other.test'] }));
    const access = { ...server.access(), baseUrl: 'http://models.test/v1' };
    const model = createModel(access, { silenceSeconds: 0.05 }, { firstDelayMs: 1 });

    let attempts = 1;
    await failureOf(ask(model, undefined, { onRetry: async () => void attempts++ }));

    assert.equal(attempts, 3);
  });
});
