import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { root } from '../../scripts/project.mjs';
import { makeFolder, writeTree } from '../support/folders';
import { outputOf } from './installs';

/** A page's programs: each `js` block, with what the `text` blocks after it say that successive runs print. */
function examplesIn(page: string) {
  const examples: { program: string; outputs: string[] }[] = [];
  const text = fs.readFileSync(path.join(root, 'docs/reference', page), 'utf8').replaceAll('\r\n', '\n');
  for (const [, language, body] of text.matchAll(/^```(js|text)\n([^]*?)^```$/gm)) {
    if (language === 'js') examples.push({ program: body!, outputs: [] });
    else examples.at(-1)?.outputs.push(body!);
  }
  return examples;
}

/** Tests the installation in `project()` once the frameworks are beside it, linked from this checkout. */
export function describeWithFrameworks(project: () => string) {
  describe('beside the agent frameworks', () => {
    const node = (...args: string[]) => outputOf(project(), process.execPath, args, { GREENROOM_HOME: makeFolder() });

    before(() => {
      for (const scope of ['node_modules/@langchain', 'node_modules/@openai']) {
        fs.symlinkSync(path.join(root, scope), path.join(project(), scope), 'junction');
      }
    });

    for (const page of ['library.md', 'langgraph.md']) {
      it(`runs the examples of ${page}, which print what it says`, async () => {
        const examples = examplesIn(page);
        assert.ok(examples.length > 0 && examples.every(({ outputs }) => outputs.length > 0));
        for (const { program, outputs } of examples) {
          writeTree(project(), { 'example.mjs': program });
          for (const output of outputs) assert.equal(await node('example.mjs'), output);
        }
      });
    }

    it('throws one class of error from every entry point, in both module formats', async () => {
      writeTree(project(), {
        'errors.mjs': `
          import { createRequire } from 'node:module';
          import { GreenroomError } from 'greenroom-agent';
          const classes = { '': 'FileSystemPersistence', '/langgraph': 'GreenroomSaver', '/openai-agents': 'GreenroomSession' };
          for (const load of [(name) => import(name), createRequire(import.meta.url)]) {
            for (const [entry, name] of Object.entries(classes)) {
              const error = await (await load('greenroom-agent' + entry))[name].open('', 'id').catch((error) => error);
              console.log(error instanceof GreenroomError && error.code);
            }
            const saver = await (await load('greenroom-agent/langgraph')).GreenroomSaver.open('threads');
            const error = await saver.getTuple({ configurable: { thread_id: {} } }).catch((error) => error);
            console.log(error instanceof GreenroomError && error.code);
            await saver.close();
          }`,
      });
      assert.equal(await node('errors.mjs'), 'invalid\n'.repeat(8));
    });

    it("has types that the frameworks' own accept", async () => {
      const consumer = `
        import type { BaseCheckpointSaver } from '@langchain/langgraph-checkpoint';
        import type { Session } from '@openai/agents-core';
        import { GreenroomSaver } from 'greenroom-agent/langgraph';
        import { GreenroomSession } from 'greenroom-agent/openai-agents';
        export const saver: Promise<BaseCheckpointSaver> = GreenroomSaver.open({ workspace: '.' });
        export const session: Promise<Session> = GreenroomSession.open('folder', 'id');
        // @ts-expect-error This would compile if the items had decayed to any.
        void GreenroomSession.open('folder', 'id').then((opened) => opened.addItems([1]));
        // @ts-expect-error And this, if the target had.
        void GreenroomSaver.open(1);`;
      const compilerOptions = {
        strict: true,
        noEmit: true,
        skipLibCheck: true,
        module: 'nodenext',
        lib: ['es2022'],
        types: [],
      };
      writeTree(project(), {
        'agent.mts': consumer,
        'tsconfig.json': JSON.stringify({ compilerOptions, files: ['agent.mts'] }),
      });
      assert.equal(await node(path.join(root, 'node_modules/typescript/bin/tsc')), '');
    });
  });
}
