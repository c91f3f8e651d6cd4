/* What the monitor page and the extension say to each other. The page shows untrusted text, so it is not trusted either. */
import * as z from 'zod';
import type { MonitorView } from '../../backend/workspace/views';

const session = z.string();

const requestSchema = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['resume', 'stop', 'review', 'open-session']), session }),
  z.object({ type: z.enum(['open-card', 'see-changes']), session, task: z.string() }),
  z.object({ type: z.enum(['approve', 'deny', 'answer']), session, gate: z.string(), comment: z.string() }),
  z.object({ type: z.literal('release-lock'), session, path: z.string() }),
  z.object({ type: z.literal('manage-trust') }),
]);

/** Everything that the page may say. */
export const pageMessageSchema = z.union([z.object({ type: z.literal('ready') }), requestSchema]);

/** What the extension needs of the state that the page keeps over a reload. */
export const savedStateSchema = z.object({ session });

/** What a button of the page asks for. The extension alone knows which command that is. */
export type PageRequest = z.infer<typeof requestSchema>;

/** A message from the page. */
export type PageMessage = z.infer<typeof pageMessageSchema>;

/** What became of the session that the page is to show. */
export type MonitorUpdate =
  | { readonly type: 'view'; readonly view: MonitorView }
  | { readonly type: 'deleted' }
  | { readonly type: 'unreadable'; readonly reason: string };

/** A message to the page. */
export type HostMessage =
  | MonitorUpdate
  /** The session to show, which is being read. In an untrusted window it can only be looked at. */
  | { readonly type: 'show'; readonly session: string; readonly trusted: boolean }
  /** Sent every few seconds. The editor leaves a page open when its extension host dies, and tells it nothing. */
  | { readonly type: 'alive' }
  /** The command behind an answer has ended. If the gate is open still, the answer was not stored. */
  | { readonly type: 'answer-ended'; readonly gate: string };
