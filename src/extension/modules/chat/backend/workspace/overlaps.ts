import { hasCode } from '../model/errors';
import { isUnchanged } from '../model/overlay-entry';
import type { SessionSummary } from '../storage/session-codec';
import type { SessionLog } from '../storage/session-log';
import { UNTITLED } from './sessions';

interface StagedPaths {
  readonly id: string;
  readonly title: string;
  readonly position: number;
  readonly paths: ReadonlySet<string>;
}

/** Knows which sessions stage which paths, reading again only the sessions that have changed. */
export class Overlaps {
  private known = new Map<string, StagedPaths>();

  constructor(private readonly log: SessionLog) {}

  /** A look-up of the top-level sessions other than `session` that stage a path. For an agent's there are none. */
  async besides(session: string): Promise<(path: string) => { id: string; title: string }[]> {
    const summaries = await this.log.summaries();
    if (!summaries.some(({ id }) => id === session)) return () => [];
    const others: StagedPaths[] = [];
    for (const summary of summaries) {
      if (summary.stagedFiles > 0) others.push(await this.stagerOf(summary));
    }
    this.known = new Map(others.map((other) => [other.id, other]));
    return (path) =>
      others.filter(({ id, paths }) => id !== session && paths.has(path)).map(({ id, title }) => ({ id, title }));
  }

  private async stagerOf({ id, title = UNTITLED, position }: SessionSummary): Promise<StagedPaths> {
    const known = this.known.get(id);
    if (known?.position === position) return known;
    try {
      const entries = [...(await this.log.state(id)).work.overlay.values()].filter((entry) => !isUnchanged(entry));
      return { id, title, position, paths: new Set(entries.map(({ path }) => path)) };
    } catch (error) {
      if (!hasCode(error, 'damaged', 'too-new', 'not-found')) throw error;
      return { id, title, position, paths: new Set() };
    }
  }
}
