import assert from 'node:assert/strict';
import fs from 'node:fs';
import fc from 'fast-check';
import { skipSyncs } from '../../../support/without-syncs';
import { closeProjects, edit, Project, remove, write } from '../../../support/workspace';
import { seedOfCommit, sized } from '../../../support/size';

const index = fc.nat(1000);
const pick = <Item>(items: readonly Item[], at: number) => items[at % items.length];

describe('the overlay', () => {
  skipSyncs();
  afterEach(closeProjects);

  it('keeps every id while the hunks of a repetitive file are decided in any order', async () => {
    const text = fc
      .array(fc.constantFrom('a\n', 'b\n', '\n', '}\n'), { minLength: 8, maxLength: 30 })
      .map((lines) => `top\n${lines.join('')}`);
    const property = fc.asyncProperty(
      text,
      text,
      fc.infiniteStream(fc.tuple(index, fc.boolean())),
      async (before, after, choices) => {
        const project = await Project.open({ f: before });
        await project.agent(write('f', after));
        let expected = (await project.hunks()).map(({ id, state }) => ({ id, state }));
        const { lines, hunks } = (await project.workspace.review.document(project.session, 'f')) ?? {
          lines: [],
          hunks: [],
        };
        const accepted = new Set<string>();

        for (const [at, accept] of choices) {
          const hunk = pick(
            expected.filter(({ state }) => state === 'pending'),
            at,
          );
          if (!hunk) break;
          await (accept ? project.accept(hunk.id) : project.reject(hunk.id));
          if (accept) accepted.add(hunk.id);
          expected = expected.flatMap((other) =>
            other !== hunk ? [other] : accept ? [{ id: hunk.id, state: 'accepted' as const }] : [],
          );
          assert.deepEqual(
            (await project.hunks()).map(({ id, state }) => ({ id, state })),
            expected,
          );
        }

        const isAccepted = (row: number) =>
          hunks.some(({ id, start, end }) => accepted.has(id) && start <= row && row < end);
        const shown = lines.filter(({ kind }, row) => kind === 'context' || (kind === 'added') === isAccepted(row));
        await project.flush();
        assert.equal(project.tree().f, lines.length > 0 ? shown.map(({ text }) => `${text}\n`).join('') : before);
        await closeProjects();
      },
    );
    await fc.assert(property, { seed: seedOfCommit(), numRuns: sized({ sample: 8, full: 25 }) });
  });

  /*
   * The user's lines are random bytes behind a unique tag. The agent changes and deletes only lines and files of its
   * own, so whatever happens, every line that the user has written and not removed must be on the disk, byte for byte.
   */
  it("never loses a byte of the user's, however their edits and the agent's interleave", async () => {
    const junk = fc.uint8Array({ min: 32, maxLength: 12 }).map((bytes) => Buffer.from(bytes).toString('latin1'));
    const operation = fc.record({
      kind: fc.constantFrom(
        ...[
          'user',
          'user',
          'user removes',
          'agent',
          'agent',
          'agent changes',
          'agent file',
          'accept',
          'reject',
          'flush',
          'flush all',
          'undo',
          'resolve',
          'reopen',
        ],
      ),
      at: index,
      junk,
      ending: fc.constantFrom('\n', '\r\n'),
    });

    const property = fc.asyncProperty(fc.array(operation, { minLength: 15, maxLength: 30 }), async (operations) => {
      const project = await Project.open({ f: 'start\n<u>\nend\n' });
      const disk = () => fs.readFileSync(project.file('f'), 'latin1').split(/(?<=\n)/);
      const mine = () => disk().filter((line) => !line.startsWith('agent'));
      let expected = mine();

      for (const [step, { kind, at, junk, ending }] of operations.entries()) {
        const before = disk();
        const stagedTags = (await project.staged('f'))!.match(/^(start|end|agent \d+;)/gm)!;
        const hunk = pick(await project.hunks(), at);
        if (kind === 'user' || kind === 'user removes') {
          const place = 1 + (at % (before.length - 1));
          const removed = kind === 'user removes' && before[place] !== 'end\n' ? 1 : 0;
          const after = before.toSpliced(place, removed, ...(kind === 'user' ? [`user ${step} ${junk}${ending}`] : []));
          fs.writeFileSync(project.file('f'), after.join(''), 'latin1');
          expected = mine();
          continue;
        }
        const anchor = pick(stagedTags.slice(0, -1), at)!;
        if (kind === 'agent') await project.attempt([edit('f', `${anchor}\n`, `${anchor}\nagent ${step};\n`)]);
        if (kind === 'agent changes' && anchor !== 'start')
          await project.attempt([edit('f', anchor, `agent ${step};`)]);
        if (kind === 'agent file') await project.attempt([at % 2 ? write('dir/own', `${step}`) : remove('dir')]);
        if (kind === 'accept' && hunk) await project.accept(hunk.id);
        if (kind === 'reject' && hunk?.state === 'pending') await project.reject(hunk.id);
        if (
          kind === 'resolve' &&
          (await project.review()).files.some(({ path, conflict }) => path === 'f' && conflict)
        ) {
          await project.workspace.review.resolve(project.session, 'f', { keep: 'mine' });
        }
        if (kind === 'reopen') await project.reopen();

        const writes = {
          flush: project.flush,
          'flush all': project.flushAll,
          undo: (await project.view()).undoable ? project.undo : undefined,
        }[kind];
        const outcome = await writes?.();
        if (!outcome?.written.includes('f')) assert.deepEqual(disk(), before);
        assert.deepEqual(mine(), expected);
      }
      await closeProjects();
    });
    await fc.assert(property, { seed: seedOfCommit(), numRuns: sized({ sample: 10, full: 30 }) });
  });
});
