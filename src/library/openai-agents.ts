/* What `import … from 'greenroom-agent/openai-agents'` gives. Only the SDK's types are used: it is never loaded. */
import type { AgentInputItem, Session } from '@openai/agents-core';
import { AgentItems, checkedId, openFrameworkSessions, type FrameworkSessions } from './backend';
import type { StoreTarget } from './index';

/** A durable conversation for the OpenAI Agents SDK. Calls take effect in the order that they were made. */
export class GreenroomSession implements Session {
  private readonly items: AgentItems;

  private constructor(
    private readonly sessions: FrameworkSessions,
    private readonly id: string,
  ) {
    this.items = new AgentItems(sessions, id);
  }

  /** Opens the session `id` in a folder, or among a workspace's sessions. It is created with its first item. */
  static async open(target: StoreTarget, id: string): Promise<GreenroomSession> {
    const key = checkedId(id);
    return new GreenroomSession(await openFrameworkSessions(target, 'openai-agents'), key);
  }

  /** The id that it was opened with. */
  getSessionId(): Promise<string> {
    return Promise.resolve(this.id);
  }

  /** All of the items, or the last `limit`, oldest first. */
  async getItems(limit?: number): Promise<AgentInputItem[]> {
    return (await this.items.last(limit)) as AgentInputItem[];
  }

  /** Once this resolves, the items survive a crash or a power cut. */
  addItems(items: AgentInputItem[]): Promise<void> {
    return this.items.add(items);
  }

  /** Replaces the conversation in one step, so a crash leaves the old one or the new. The transcript keeps both. */
  replaceHistoryWithCompaction(items: AgentInputItem[]): Promise<void> {
    return this.items.replace(items);
  }

  /** Takes back the last item, if there is one. */
  async popItem(): Promise<AgentInputItem | undefined> {
    return (await this.items.pop()) as AgentInputItem | undefined;
  }

  /** Deletes the session from the store. */
  clearSession(): Promise<void> {
    return this.sessions.delete(this.id);
  }

  /** Waits for the calls under way. */
  close(): Promise<void> {
    return this.sessions.close();
  }
}
