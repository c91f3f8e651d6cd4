import { hashOf } from '../../model/blob';

/** A session of this workspace, and how many of an archived session's records it has or will have. */
export interface LocalCopy {
  readonly id: string;
  readonly shared: number;
}

/** What is known of the sessions that came earlier in an archive, by their ids there. */
export interface EarlierSessions {
  /** Of top-level sessions only, so that nothing outside its tree can carry on from an agent. */
  readonly homes: Map<string, readonly LocalCopy[]>;
  /** For each agent, the top-level session that it works for. */
  readonly tops: Map<string, string>;
}

/** The archived top-level session `top` and its agents, as they would be named if that became the session `id`. */
export class IncomingTree {
  /** By its id in the archive, how many records each member has that was read. */
  readonly members = new Map<string, number>();

  constructor(
    readonly top: string,
    readonly id: string,
    readonly earlier: EarlierSessions,
  ) {}

  /** A member's id here. */
  idOf(member: string): string {
    return member === this.top ? this.id : agentId(member, this.top, this.id);
  }

  /** Counts an agent among this tree's. False if that id is a session's outside it. */
  claim(agent: string): boolean {
    const { homes, tops } = this.earlier;
    if (agent === this.top || homes.has(agent) || (tops.get(agent) ?? this.top) !== this.top) return false;
    tops.set(agent, this.top);
    return true;
  }
}

/** An agent keeps its id where its top-level session does, and otherwise gets one that follows from that session's. */
export function agentId(agent: string, archivedTop: string, top: string): string {
  return top === archivedTop ? agent : hashOf(`${top} ${agent}`).slice(0, 12);
}
