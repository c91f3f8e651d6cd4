/* What the chat page and the extension say to each other. The page shows untrusted text, so it is not trusted either. */
import * as z from 'zod';
import type {
  Attachment,
  HostedView,
  ImageView,
  PathView,
  SessionView,
  TranscriptItem,
  TranscriptPage,
} from '../../backend/workspace/views';

const actionSchema = z.enum([
  'resume',
  'stop',
  'review',
  'open-monitor',
  'open-supervisor',
  'choose-agent',
  'choose-mode',
  'choose-model',
  'check-store',
  'choose-store',
  'try-demo',
  'getting-started',
  'open-folder',
  'manage-trust',
]);

const placeActionSchema = z.enum(['fork', 'show-request', 'put-back']);

const taskActionSchema = z.enum(['open-task', 'review-task']);

const gateAnswerSchema = z.enum(['once', 'always', 'prefix', 'deny', 'answer']);

/** Null is the new, empty chat. */
const sessionSchema = z.string().nullable();

const lineSchema = z.int().nonnegative().optional();

const hashSchema = z.string().regex(/^[0-9a-f]{64}$/);

/** Everything that the page may ask for. */
export const pageMessageSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  z.object({ type: z.literal('focused') }),
  z.object({ type: z.literal('typed'), session: sessionSchema, text: z.string() }),
  z.object({ type: z.literal('send'), session: sessionSchema, text: z.string(), plan: z.boolean().optional() }),
  z.object({ type: z.literal('choose-mode'), session: sessionSchema, plan: z.boolean().optional() }),
  z.object({ type: z.literal('carry-out-plan'), session: z.string() }),
  z.object({ type: z.literal('load-earlier'), session: z.string(), before: z.string() }),
  z.object({ type: z.literal('load-around'), session: z.string(), place: z.string() }),
  z.object({ type: z.literal('list-commands') }),
  z.object({ type: z.literal('list-mentions'), typed: z.string(), fresh: z.boolean() }),
  z.object({
    type: z.literal('attach'),
    attachment: z.object({ kind: z.enum(['folder', 'problems']).optional(), path: z.string() }),
  }),
  z.object({ type: z.literal('attach-offer') }),
  z.object({ type: z.literal('pick-file') }),
  z.object({ type: z.literal('detach'), index: z.int().nonnegative() }),
  z.object({ type: z.literal('add-image'), name: z.string(), bytes: z.instanceof(Uint8Array) }),
  z.object({ type: z.literal('drop-files'), uris: z.array(z.string()) }),
  z.object({ type: z.literal('remove-image'), hash: hashSchema }),
  z.object({ type: z.literal('load-image'), hash: hashSchema }),
  z.object({
    type: z.literal('open-image'),
    hash: hashSchema,
    mediaType: z.string().regex(/^image\/\w+$/),
    name: z.string(),
  }),
  z.object({ type: z.literal('act'), action: actionSchema }),
  z.object({ type: z.literal('act-at'), action: placeActionSchema, place: z.string() }),
  z.object({ type: z.literal('act-on-task'), action: taskActionSchema, task: z.string() }),
  z.object({
    type: z.literal('answer-gate'),
    gate: z.string(),
    answer: gateAnswerSchema,
    comment: z.string(),
  }),
  z.object({ type: z.literal('stop-command'), id: z.string() }),
  z.object({ type: z.literal('edit-message'), id: z.string() }),
  z.object({ type: z.literal('find-paths'), session: z.string(), paths: z.array(z.string()) }),
  z.object({ type: z.literal('open-path'), path: z.string(), line: lineSchema, lastLine: lineSchema }),
  z.object({ type: z.literal('open-change'), path: z.string(), line: lineSchema }),
  z.object({ type: z.literal('open-link'), url: z.url({ protocol: /^(https?|mailto)$/ }) }),
]);

/** A button of the page. The extension alone knows which command it stands for. */
export type Action = z.infer<typeof actionSchema>;

/** A button of one stored row. */
export type PlaceAction = z.infer<typeof placeActionSchema>;

/** A link to a task's card or to its changes. */
export type TaskAction = z.infer<typeof taskActionSchema>;

/** A button of the gate's card. */
export type GateAnswer = z.infer<typeof gateAnswerSchema>;

/** A template or a hosted agent's command, as the message box offers it. */
export interface SlashCommand {
  readonly name: string;
  readonly description: string;
  /** How to write it, with its slash and its variables. */
  readonly usage: string;
}

/** What `@` can stand for. */
export type Mention = PathView | { readonly kind: 'problems'; readonly summary: string };

/** A message from the page. */
export type PageMessage = z.infer<typeof pageMessageSchema>;

/** What the window lets the chat do. */
export type Availability =
  | { readonly kind: 'opening' | 'no-folder' | 'untrusted' }
  | { readonly kind: 'ready'; readonly keepsNothing: boolean }
  | { readonly kind: 'unavailable'; readonly reason: string };

/** News of the session that the last `show` named. */
export type SessionMessage =
  | { readonly type: 'latest'; readonly view: SessionView; readonly page: TranscriptPage }
  | { readonly type: 'earlier'; readonly before: string; readonly page: TranscriptPage }
  | { readonly type: 'around'; readonly place: string; readonly page: TranscriptPage }
  | { readonly type: 'revealed'; readonly id: string; readonly page: TranscriptPage }
  | { readonly type: 'streamed'; readonly item: TranscriptItem }
  | { readonly type: 'unreadable'; readonly reason: string };

/** A message to the page. */
export type HostMessage =
  | SessionMessage
  | { readonly type: 'window'; readonly availability: Availability; readonly modelLabel?: string }
  /** Who takes the next message. Without `hosted`, Greenroom's own agent. */
  | { readonly type: 'agent'; readonly hosted?: HostedView }
  /** Without a draft, the text in the box stays: the new chat has just become this session. */
  | { readonly type: 'show'; readonly session: string | null; readonly draft?: string }
  | {
      readonly type: 'context';
      readonly attachments: readonly Attachment[];
      readonly offer?: Attachment;
      readonly plan?: boolean;
    }
  /** The draft has changed in the other page. */
  | { readonly type: 'draft'; readonly text: string }
  | { readonly type: 'draft-images'; readonly images: readonly ImageView[]; readonly preparing: number }
  /** Without `base64`, the image is lost. */
  | { readonly type: 'image'; readonly hash: string; readonly base64?: string }
  | { readonly type: 'sent'; readonly stored: boolean }
  | { readonly type: 'commands'; readonly commands: readonly SlashCommand[] }
  | {
      readonly type: 'mentions';
      readonly typed: string;
      readonly mentions: readonly Mention[];
      readonly problem?: string;
    }
  | { readonly type: 'paths-found'; readonly paths: readonly (readonly [written: string, path: string])[] }
  | { readonly type: 'answer-failed' }
  | { readonly type: 'focus' };
