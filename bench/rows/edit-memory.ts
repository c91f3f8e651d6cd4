import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { bundledCli } from '../../test/cli/running';
import { makeFolder } from '../../test/support/folders';
import { startModelServer } from '../../test/support/model-server';
import { percentile, size, type Figure } from '../measure';
import { shown, type Finding, type Result } from '../report';
import type { Setup } from '../setup';
import { rareWord, text, TEXT_BYTES } from '../work/text';

const ROUNDS = 5;
const MOST_MB = 300;
const SHORT_LINE_BYTES = 16;

/** Has the CLI's agent read a large file and edit a line in its middle, and notes the process's peak memory. */
export async function measure(setup: Setup): Promise<Result> {
  const bytes = setup.scaled(15e6);
  const script = await bundledCli();
  const peaks = async (name: string, parts: readonly string[]): Promise<Figure> => {
    const content = parts.toSpliced(parts.length / 2, 0, `${rareWord(0)}\n`).join('');
    const samples = [];
    for (let round = 0; round < ROUNDS; round++) samples.push(await peakOfEdit(script, content));
    return size(name, '', ...samples);
  };
  const repeated = (partBytes: number, part: (index: number) => string): string[] =>
    Array.from({ length: bytes / partBytes }, (_, index) => part(index));

  const large = [
    await peaks(
      'prose',
      repeated(TEXT_BYTES, (index) => text(index)),
    ),
    await peaks(
      `lines of ${SHORT_LINE_BYTES} bytes`,
      repeated(SHORT_LINE_BYTES, (index) => `${String(index).padStart(SHORT_LINE_BYTES - 1, '0')}\n`),
    ),
  ];
  return {
    work: `Peak memory of a run that edits one line of a file of ${shown(bytes / 1e6)} MB`,
    figures: [...large, await peaks('a file of 2 KB', [text(0)])],
    findings: large.map(bounded),
  };
}

async function peakOfEdit(script: string, content: string): Promise<number> {
  const server = await startModelServer([
    { calls: [{ tool: 'read_file', args: { path: 'large.txt' } }] },
    { calls: [{ tool: 'edit_file', args: { path: 'large.txt', old_text: rareWord(0), new_text: 'edited' } }] },
  ]);
  const preload = ['--require', path.join(__dirname, '../work/peak-memory.cjs')];
  const model = ['--provider', 'openai-compatible', '--model', 'scripted', '--base-url', server.url];
  const { stderr } = await promisify(execFile)(
    process.execPath,
    [...preload, script, 'run', 'Edit the line.', '--no-stdin', ...model],
    {
      cwd: makeFolder({ 'large.txt': content }),
      env: { PATH: process.env.PATH, HOME: makeFolder(), GREENROOM_HOME: makeFolder() },
    },
  );
  await server.close();
  assert.match(server.requests.at(-1)?.messages.at(-1)?.text ?? '', /^Edited /);
  return Number(stderr.split('\n').at(-1));
}

function bounded(figure: Figure): Finding {
  const most = percentile(figure, 100);
  return {
    text: `${figure.name}: at most ${shown(most)} MB`,
    target: { text: `< ${MOST_MB} MB`, met: most < MOST_MB },
  };
}
