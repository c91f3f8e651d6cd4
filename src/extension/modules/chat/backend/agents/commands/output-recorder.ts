import { blobOf } from '../../model/blob';
import { limits } from '../../model/limits';
import type { Place } from '../../model/place';
import type { SessionLog } from '../../storage/session-log';
import { BatchTimer } from '../batch-timer';
import { HeadAndTail, plain } from './head-and-tail';

const STORE_EVERY_MS = 400;
/** How much of a running command's output a transcript shows. */
const TAIL_CHARACTERS = 3000;

/** Stores a command's output in batches while it runs, so that every window can follow it and a crash loses little. */
export class OutputRecorder {
  readonly shown: HeadAndTail;
  private unstored = '';
  private room: number = limits.commandOutputCharacters;
  private readonly batches = new BatchTimer(STORE_EVERY_MS, () => this.store());

  constructor(
    private readonly log: SessionLog,
    private readonly session: string,
    shownCharacters: number,
  ) {
    this.shown = new HeadAndTail(shownCharacters);
  }

  add(text: string): void {
    this.shown.add(text);
    if (this.room <= 0) return;
    this.unstored += text.slice(0, this.room);
    this.room -= text.length;
    if (this.room <= 0) this.unstored += '\n[The rest of the output was not stored.]\n';
    this.batches.touch();
  }

  /** Stores what is left. */
  end(): Promise<void> {
    return this.batches.end(true);
  }

  private async store(): Promise<void> {
    const blob = blobOf(Buffer.from(this.unstored));
    this.unstored = '';
    const event = { type: 'command-printed', hash: blob.hash, tail: this.shown.tail(TAIL_CHARACTERS) } as const;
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
  const chunks: Uint8Array[] = [];
  for (const { hash } of batches) chunks.push(await log.store.blob(hash));
  return plain(Buffer.concat(chunks).toString());
}
