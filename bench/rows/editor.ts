import fs from 'node:fs';
import { startModelServer } from '../../test/support/model-server';
import { write } from '../../test/support/workspace';
import { largeWorkspace, type Sizes } from '../editor/large-workspace';
import { inEditor, install, markOf, type ProbedEditor, type Stall } from '../editor/probed-editor';
import { Visit, type Stages } from '../editor/visit';
import { median, size, type Figure } from '../measure';
import { shown, type Finding, type Result } from '../report';
import type { Setup } from '../setup';
import { text } from '../work/text';

const LAUNCHES = 3;
const RUN_STEPS = 20;
const MOST_ACTIVATION_MS = 100;
const MOST_STALL_MS = 50;

type Span = readonly [from: number, to: number];

/** The stalls that began in each stage, by its name. */
type Stalls = Record<string, readonly Stall[]>;

interface Launch {
  readonly activationMs: number;
  readonly untilSessionsMs: number;
  readonly activating: readonly Stall[];
  readonly baselines: Stalls;
  readonly stages: Stalls;
  readonly drawn: readonly string[];
}

/** Works in a large workspace in a real editor, with the VSIX installed beside a probe that watches its host. */
export async function measure(setup: Setup): Promise<Result> {
  const sizes = { sessions: setup.scaled(1000), messages: setup.scaled(10_000), files: setup.scaled(500) };
  const { extensions, vsix } = await install();
  const model = await startModelServer(
    Array.from({ length: RUN_STEPS }, (_, step) => ({ text: text(step), calls: [write(`${step}.txt`, text(step))] })),
  );
  const settings = {
    'greenroom.provider': 'openai-compatible',
    'greenroom.model': 'scripted',
    'greenroom.baseUrl': model.url,
  };
  const launches: Launch[] = [];
  while (launches.length < LAUNCHES) {
    const workspace = await largeWorkspace(setup, sizes);
    launches.push(await inEditor({ extensions, workspace, settings }, (editor) => watch(editor, sizes)));
  }
  await model.close();

  const figure = (name: string, of: (launch: Launch) => number): Figure => ({
    name,
    syncs: '',
    unit: 'ms',
    samples: launches.map(of),
  });
  const [first] = launches as [Launch];
  const each = (group: 'baselines' | 'stages', label: string): Figure[] =>
    Object.keys(first[group]).map((name) => figure(`${label}: ${name}`, (launch) => longest(launch[group][name])));
  const activation = figure('activation', ({ activationMs }) => activationMs);
  const stall = figure('longest stall after activation', ({ stages }) => longest(Object.values(stages).flat()));
  const [sessions, messages, files] = [sizes.sessions, sizes.messages, sizes.files].map(shown);
  return {
    work: `The editor with ${sessions} sessions, a transcript of ${messages} messages and a change to ${files} files`,
    figures: [
      activation,
      figure('from its start until sessions show', ({ untilSessionsMs }) => untilSessionsMs),
      figure("stall: activating, with the editor's own extensions", ({ activating }) => longest(activating)),
      ...each('stages', 'stall'),
      stall,
      figure('the same in processor time', ({ stages }) => longest(Object.values(stages).flat(), 'busyMs')),
      ...each('baselines', "the editor's own stall"),
      size('VSIX', '', fs.statSync(vsix).size),
    ],
    findings: [
      under(activation, MOST_ACTIVATION_MS),
      under(stall, MOST_STALL_MS),
      ...first.drawn.map((text) => ({ text })),
    ],
  };
}

async function watch(editor: ProbedEditor, sizes: Sizes): Promise<Launch> {
  const visit = new Visit(editor, sizes);
  // Opening the sidebar any sooner would activate Greenroom before the probe.
  await editor.seen();
  await visit.openSidebar();
  const listed = Date.now();
  const [baselines, stages] = [await take(visit.baselines), await take(visit.stages)];

  const seen = await editor.seen();
  const mark = (name: string): number => markOf(seen, name);
  const [loading, activated] = [mark('willLoadExtensionCode'), mark('didActivateExtension')];
  const during = ([from, to]: Span): Stall[] => seen.stalls.filter(({ at, ms }) => from <= at - ms && at - ms < to);
  const duringEach = (spans: Record<string, Span>): Stalls =>
    Object.fromEntries(Object.entries(spans).map(([name, span]) => [name, during(span)]));
  return {
    // As the editor counts it: loading the code and calling `activate`, without its own wait between the two.
    activationMs: mark('didLoadExtensionCode') - loading + activated - mark('willActivateExtension'),
    untilSessionsMs: listed - loading,
    activating: during([0, activated]),
    baselines: duringEach(baselines),
    stages: duringEach({ 'listing the sessions': [activated, listed], ...stages }),
    drawn: visit.drawn,
  };
}

async function take(stages: Stages): Promise<Record<string, Span>> {
  const spans: Record<string, Span> = {};
  for (const [name, stage] of Object.entries(stages)) {
    const start = Date.now();
    await stage();
    spans[name] = [start, Date.now()];
  }
  return spans;
}

function longest(stalls: readonly Stall[] = [], clock: 'ms' | 'busyMs' = 'ms'): number {
  return Math.max(0, ...stalls.map((stall) => stall[clock]));
}

function under(figure: Figure, most: number): Finding {
  const ms = median(figure);
  return { text: `${figure.name} = ${shown(ms)} ms`, target: { text: `< ${most} ms`, met: ms < most } };
}
