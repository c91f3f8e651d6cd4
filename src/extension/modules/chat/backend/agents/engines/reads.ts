/*
 * Running the reads of one response side by side.
 *
 * 1. Only calls that follow one another run together, so a read sees every change that was asked for before it.
 * 2. Results are stored in the order of the calls, each as soon as it can be. A crash leaves the others to be run again.
 * 3. Each read has its own draft. One that is out of date by its turn is dropped with those after it, to be run again.
 */
import { toolTraitsOf } from '../../../../../../shared/tools';
import type { SessionEvent } from '../../events/events';
import type { ToolCall } from '../../events/messages';
import type { WorkingState } from '../../events/working-state';
import type { LogChange } from '../../storage/session-log';
import { VirtualFs } from '../../vfs/virtual-fs';
import type { Run } from '../run';
import { changeOf, draftCall, type Tool, type Toolset } from '../tools/tool';

/** Each may hold a large file, or a process. */
const MOST_AT_ONCE = 8;

interface Read {
  readonly call: ToolCall;
  readonly tool: Tool;
}

/** What a read has to store, and the revision of the overlay that it was made on. */
interface Draft {
  readonly change: LogChange;
  readonly revision: number;
}

/** The calls that are due next, for as long as they only read. */
export function readsDue({ calls, callStarted }: WorkingState, tools: Toolset): Read[] {
  const reads: Read[] = [];
  for (const call of callStarted ? [] : calls.slice(0, MOST_AT_ONCE)) {
    const tool = tools.find(({ name }) => name === call.name);
    if (tool?.kind !== 'draft' || toolTraitsOf(tool.name).effect !== 'reads' || call.problem !== undefined) break;
    reads.push({ call, tool });
  }
  return reads;
}

/** Runs the reads, and stores their results. */
export async function runReads(run: Run, reads: readonly Read[], outputCharacters: number): Promise<undefined> {
  await run.shell.catchUp();
  const drafts = reads.map((read) => draftRead(run, read, outputCharacters));
  // None may go on using the store or the tree after the step.
  const ended = Promise.allSettled(drafts);
  try {
    await storeInOrder(run, drafts);
  } finally {
    await ended;
  }
}

function draftRead(run: Run, { call, tool }: Read, outputCharacters: number): Promise<Draft> {
  const { staging, session, log, allowSecretFiles, signal, shell } = run;
  return staging.transact(session, async (overlay, { overlayRevision }) => {
    const vfs = new VirtualFs(overlay, allowSecretFiles, shell.files);
    const drafted = await draftCall(tool, call.input, { session, log, vfs, signal, outputCharacters });
    const change = changeOf(overlay, call.id, drafted);
    return { result: { change, revision: overlayRevision }, change: { events: [] } };
  });
}

async function storeInOrder({ log, session }: Run, drafts: readonly Promise<Draft>[]): Promise<void> {
  // The revisions between which only these reads have changed anything, and the paths that they changed.
  const revisions: number[] = [];
  const touched = new Set<string>();
  for (const draft of drafts) {
    const { change, revision } = await draft;
    if (revisions.length === 0) revisions.push(revision);
    const paths = change.events.flatMap(pathsIn);
    if (!revisions.includes(revision) || paths.some((path) => touched.has(path))) return;
    const stored = await log.update(session, (now) => (now.overlayRevision === revisions.at(-1) ? change : undefined));
    if (!stored) return;
    revisions.push(stored.overlayRevision);
    for (const path of paths) touched.add(path);
  }
}

/** A read notes what the model has seen, and may carry the user's change into a moved file. */
function pathsIn(event: SessionEvent): string[] {
  if (event.type === 'files-seen') return event.files.map(({ path }) => path);
  return event.type === 'overlay-changed' ? event.entries.map(({ path }) => path) : [];
}
