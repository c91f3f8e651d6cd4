import { GreenroomError, messageOf } from '../../../../../shared/errors';
import { Queue, type Sessions, type TranscriptItem, type TranscriptPage } from '../../backend';
import type { SessionMessage } from './protocol';

const pageSize = 80;

/** What is known of a place that is to be shown. */
export interface RevealOptions {
  /** It was stored before the result of the call that made it, as a decision is. */
  readonly duringCall?: boolean;
}

/** Reads one session for the page. Once closed it says nothing more, so a slow read never lands in another session. */
export class SessionFeed {
  private readonly fetches = new Queue();
  private closed = false;
  private streamedDuringFetch: TranscriptItem | undefined;

  constructor(
    private readonly sessions: Pick<Sessions, 'get' | 'transcript'>,
    private readonly session: string,
    private readonly post: (message: SessionMessage) => void,
  ) {}

  /** Fetches the latest page. However many changes arrive during a fetch, one more fetch follows it. */
  refresh(): Promise<void> {
    return this.fetches.share('latest', async () => {
      if (this.closed) return;
      this.streamedDuringFetch = undefined;
      await this.postResult(() => this.readLatest());
      this.repeatStreamed();
    });
  }

  async loadEarlier(before: string): Promise<void> {
    await this.postResult(async () => {
      const page = await this.sessions.transcript(this.session, { before, limit: pageSize });
      return { type: 'earlier', before, page };
    });
  }

  async loadAround(place: string): Promise<void> {
    await this.postResult(async () => ({ type: 'around', place, page: await this.readAround(place) }));
    await this.refresh();
  }

  /** Has the page go to the item at `place`. If that event has no item, the page goes to the call that it belongs to. */
  async reveal(place: string, options: RevealOptions = {}): Promise<void> {
    const { items } = await this.sessions.transcript(this.session, { before: place, limit: 1 });
    const item = itemAt(place, items, options);
    if (!item) {
      const message =
        'That place is not in this conversation now. If a restore took it out, restore a later checkpoint.';
      throw new GreenroomError('not-found', message);
    }
    await this.postResult(async () => ({
      type: 'revealed',
      id: item.id,
      page: await this.readAround(item.place ?? place),
    }));
    await this.refresh();
  }

  stream(item: TranscriptItem): void {
    this.streamedDuringFetch = item;
    if (!this.closed) this.post({ type: 'streamed', item });
  }

  close(): void {
    this.closed = true;
  }

  private async readLatest(): Promise<SessionMessage> {
    // The status is read first: a run that is shown as ended then always has its last words on the page.
    const view = await this.sessions.get(this.session);
    const page: TranscriptPage =
      view.status === 'damaged' ? { items: [] } : await this.sessions.transcript(this.session, { limit: pageSize });
    const last = page.items.findLast((item) => item.kind !== 'user');
    // What streamed before a retry was abandoned, so it must not be repeated.
    if (last?.kind === 'notice' && last.topic === 'retry') this.streamedDuringFetch = undefined;
    return { type: 'latest', view, page };
  }

  /** Such a page may reach the end and be older than the latest one, so a refresh has to follow it. */
  private readAround(place: string): Promise<TranscriptPage> {
    return this.sessions.transcript(this.session, { around: place, limit: pageSize });
  }

  /** What was fetched may be from before the run that is streaming now, and would take its text off the page. */
  private repeatStreamed(): void {
    if (this.streamedDuringFetch) this.stream(this.streamedDuringFetch);
  }

  private async postResult(read: () => Promise<SessionMessage>): Promise<void> {
    const message = await read().catch((error: unknown) => ({ type: 'unreadable', reason: messageOf(error) }) as const);
    if (!this.closed) this.post(message);
  }
}

/** `items` end at `place`, so the calls of the same response that came after it are pending there. */
function itemAt(
  place: string,
  items: readonly TranscriptItem[],
  { duringCall }: RevealOptions,
): TranscriptItem | undefined {
  const isPending = (item: TranscriptItem): boolean => item.kind === 'tool' && item.state === 'pending';
  const atPlace = items.filter((item) => item.place === place);
  return (
    // Greenroom's notes to the agent are stored with the user's message, ahead of it.
    atPlace.find((item) => item.kind === 'user') ??
    atPlace[0] ??
    (duringCall ? items.find(isPending) : items.findLast((item) => !isPending(item))) ??
    items.at(-1)
  );
}
