import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { createModel } from '../../../../../src/extension/modules/chat/backend/agents/providers/create-model';
import { httpProviders } from '../../../../../src/extension/modules/chat/backend/events/messages';
import { closeProjects, Project } from '../../../../support/workspace';
import { ask, failureOf, quickRetries } from './asking';

describe('a reply that never ends', () => {
  let server: http.Server;
  let hangUps: Promise<unknown>[];

  /** Answers every request to the model with `piece`, again and again, until the client hangs up. */
  async function repeating(piece: string, status = 200) {
    function* forEver() {
      for (;;) yield piece;
    }
    hangUps = [];
    server = http.createServer((request, response) => {
      if (request.method === 'GET') return void response.writeHead(404).end();
      response.writeHead(status, { 'content-type': 'text/event-stream' });
      hangUps.push(pipeline(forEver, response).catch(() => undefined));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return { model: 'm', apiKey: 'key', baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1` };
  }
  const chunk = (delta: object) => `data: ${JSON.stringify({ choices: [{ delta }] })}\n\n`;
  const filler = 'again '.repeat(10_000);

  afterEach(async () => {
    await closeProjects();
    server.closeAllConnections();
    server.close();
  });

  it('fails the run at a stated size, hangs up, and keeps the text so far', async () => {
    const model = { provider: 'openai-compatible', ...(await repeating(chunk({ content: filler }))) } as const;
    const project = await Project.open();
    const { status, reason } = await project.workspace.runs.send(project.session, { text: 'Go.' }, { model });
    assert.equal(status, 'failed');
    assert.match(reason!, /did not end, so it was cut off at 2,000,000 characters/);
    assert.equal((await Promise.all(hangUps)).length, 1);
    assert.match(JSON.stringify(await project.transcript()), /again again/);
  });

  const cases = [
    ...httpProviders.map((provider) => ({ what: 'one line', provider, piece: filler, status: 200 })),
    { what: 'an error', provider: 'openai', piece: filler, status: 500 },
    {
      what: "a call's arguments",
      provider: 'openai-compatible',
      piece: chunk({ tool_calls: [{ index: 0, id: 'c', function: { name: 'read_file', arguments: filler } }] }),
      status: 200,
    },
  ] as const;
  for (const { what, provider, piece, status } of cases) {
    it(`is cut off and not asked for again when it is ${what} from ${provider}`, async () => {
      const model = createModel({ provider, ...(await repeating(piece, status)) }, undefined, quickRetries);
      assert.match((await failureOf(ask(model))).message, /did not end, so it was cut off at 64(\.0)? MB/);
      assert.equal((await Promise.all(hangUps)).length, 1);
    });
  }
});
