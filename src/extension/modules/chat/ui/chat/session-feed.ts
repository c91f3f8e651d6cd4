import { messageOf, type Sessions, type TranscriptItem } from '../../backend';
import type { SessionMessage } from './protocol';

const pageSize = 80;

/** Reads one session for the page. Once closed it says nothing more, so a slow read never lands in another session. */
export class SessionFeed {
  private fetching = false;
  private outdated = false;
  private closed = false;
  private streamedDuringFetch: TranscriptItem | undefined;

  constructor(
    private readonly sessions: Pick<Sessions, 'get' | 'transcript'>,
    private readonly session: string,
    private readonly post: (message: SessionMessage) => void,
  ) {}

  /** Fetches the latest page. However many changes arrive during a fetch, one more fetch follows it. */
  async refresh(): Promise<void> {
    this.outdated = true;
    if (this.fetching) return;
    this.fetching = true;
    while (this.outdated && !this.closed) {
      this.outdated = false;
      await this.report(() => this.readLatest());
      this.repeatStreamed();
    }
    this.fetching = false;
  }

  async loadEarlier(before: number): Promise<void> {
    await this.report(async () => {
      const page = await this.sessions.transcript(this.session, { before, limit: pageSize });
      return { type: 'earlier', before, page };
    });
  }

  stream(item: TranscriptItem): void {
    if (this.fetching) this.streamedDuringFetch = item;
    if (!this.closed) this.post({ type: 'streamed', item });
  }

  close(): void {
    this.closed = true;
  }

  private async readLatest(): Promise<SessionMessage> {
    // The status is read first: a run that is shown as ended then always has its last words on the page.
    const view = await this.sessions.get(this.session);
    const page =
      view.status === 'damaged' ? { items: [] } : await this.sessions.transcript(this.session, { limit: pageSize });
    return { type: 'latest', view, page };
  }

  /** What was fetched may be from before the run that is streaming now, and would take its text off the page. */
  private repeatStreamed(): void {
    const item = this.streamedDuringFetch;
    this.streamedDuringFetch = undefined;
    if (item && !this.closed) this.post({ type: 'streamed', item });
  }

  private async report(read: () => Promise<SessionMessage>): Promise<void> {
    const message = await read().catch((error: unknown) => ({ type: 'unreadable', reason: messageOf(error) }) as const);
    if (!this.closed) this.post(message);
  }
}
