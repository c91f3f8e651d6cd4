import { blobOf } from '../../model/blob';
import type { SessionEvent } from '../../model/events';
import { limits } from '../../model/limits';
import type { Place } from '../../model/place';
import type { SessionLog } from '../../storage/session-log';
import { BatchTimer } from '../batch-timer';
import { HeadAndTail, renderOutput } from './output';

const STORE_EVERY_MS = 400;
/** How much of a running command's output a transcript shows. */
const TAIL_CHARACTERS = 3000;

/** Stores a command's output in batches while it runs, so that every window can follow it and a crash loses little. */
export class OutputRecorder {
  readonly shown: HeadAndTail;
  private unstored = '';
  private room: number = limits.commandOutputCharacters;
  private readonly batches = new BatchTimer(STORE_EVERY_MS, () => this.store());

  /** `background` is the position at which the command started, if it runs in the background. */
  constructor(
    private readonly log: SessionLog,
    private readonly session: string,
    shownCharacters: number,
    private readonly background?: number,
  ) {
    this.shown = new HeadAndTail(shownCharacters);
  }

  add(text: string): void {
    this.shown.add(text);
    if (this.room <= 0 || text === '') return;
    this.unstored += text.slice(0, this.room);
    this.room -= text.length;
    if (this.room <= 0) this.unstored += '\n[The rest of the output was not stored.]\n';
    this.batches.touch();
  }

  /** Stores what is waiting. */
  flush(): Promise<void> {
    return this.batches.end(true);
  }

  private async store(): Promise<void> {
    const blob = blobOf(Buffer.from(this.unstored));
    this.unstored = '';
    const [printed, of] = [{ hash: blob.hash, tail: this.shown.tail(TAIL_CHARACTERS) }, this.background];
    const event: SessionEvent =
      of === undefined ? { type: 'command-printed', ...printed } : { type: 'background-printed', of, ...printed };
    await this.log.update(this.session, () => ({ events: [event], blobs: [blob] }));
  }
}

/** All that the command which was started at `place` printed, as far as it is stored. */
export async function recordedOutput(log: SessionLog, { session, position }: Place): Promise<string> {
  const [next] = await log.events(session, {
    after: position,
    types: ['call-finished', 'checkpoint-restored'],
    limit: 1,
  });
  const batches = await log.events(session, { after: position, through: next?.position, types: ['command-printed'] });
  return textOf(log, batches);
}

/** All that the background command which was started at `place` has printed, and a sentence on how it stands. */
export async function backgroundOutput(
  log: SessionLog,
  { session, position }: Place,
): Promise<{ text: string; standing: string }> {
  const [next] = await log.events(session, { after: position, types: ['run-started'], limit: 1 });
  const range = {
    after: position,
    through: next?.position,
    types: ['background-printed', 'background-ended'],
  } as const;
  const events = (await log.events(session, range)).filter(({ of }) => of === position);
  const ended = events.find((event) => event.type === 'background-ended');
  const text = await textOf(
    log,
    events.filter((event) => event.type === 'background-printed'),
  );
  return { text, standing: ended ? `It is no longer running. ${ended.outcome}` : 'It is still running.' };
}

async function textOf(log: SessionLog, batches: readonly { readonly hash: string }[]): Promise<string> {
  const chunks: Uint8Array[] = [];
  for (const { hash } of batches) chunks.push(await log.store.blob(hash));
  return renderOutput(Buffer.concat(chunks).toString());
}
