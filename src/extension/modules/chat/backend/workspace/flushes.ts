import { clip } from '../agents/excerpt';
import { note } from '../agents/review-notes';
import { writeTree } from '../vfs/flush/flush';
import type { Services } from './services';
import type { FlushOutcome } from './views';
import type { Flushes, Review } from './workspace';

/** The use cases that write the working tree. */
export class FlushUseCases implements Flushes {
  constructor(
    private readonly services: Services,
    private readonly review: Review,
  ) {}

  async flush(session: string, { all = false } = {}): Promise<FlushOutcome> {
    if (all) await this.review.accept(session, { all: true });
    return writeTree(this.services.staging, session, 'flush');
  }

  async undo(session: string): Promise<FlushOutcome> {
    const outcome = await writeTree(this.services.staging, session, 'undo');
    if (outcome.written.length > 0) {
      const paths = clip(outcome.written.join(', '), 2000);
      await this.services.log.append(
        session,
        note(`The user undid a flush. Your changes to ${paths} are staged again, awaiting review.`),
      );
    }
    return outcome;
  }
}
