import assert from 'node:assert/strict';
import { PassThrough } from 'node:stream';
import type { Command } from 'commander';
import { Invocation } from '../../src/cli/invocation';
import { createProgram } from '../../src/cli/program';
import { openWorkspace } from '../../src/extension/modules/chat/backend';
import { assertInManual, manual } from './manual';

describe("the CLI's manual", () => {
  const stream = new PassThrough();
  const program = createProgram(
    new Invocation(false, { stdin: stream, stdout: stream, stderr: stream, openWorkspace }),
  );
  const under = (parent: Command, above = ''): [string, Command][] =>
    parent.commands.flatMap((each) => [[above + each.name(), each], ...under(each, `${above}${each.name()} `)]);
  const commands = under(program);
  const sorted = (names: Iterable<string>) => [...new Set(names)].sort();

  it('has a row for every command, and for no other', () => {
    const firstCells = manual.match(/^\| `[a-z].*? \|/gm)!.join();
    const listed = [...firstCells.matchAll(/[ ]`([a-z]+(?: [a-z]+)?)/g)].map(([, name]) => name!);
    const groups = ['config', 'servers', 'workflow'];
    assert.deepEqual(sorted([...listed, ...groups]), sorted(commands.map(([name]) => name)));
  });

  it('names every option, and no other', () => {
    const options = [program, ...commands.map(([, command]) => command)].flatMap((command) => command.options);
    const flags = options.map(({ long, short }) => long ?? short!);
    assert.deepEqual(sorted(manual.match(/(?<![\w-])(--[a-z][a-z-]*|-C)/g)!), sorted([...flags, '--help']));
  });

  it('is held against the JSON that the other tests get', () => {
    assert.throws(() => assertInManual([{ hunks: [{ position: 1 }] }]), /"position"/);
  });
});
