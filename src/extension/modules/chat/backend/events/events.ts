/*
 * Every event that a session's log can hold. To add one, give it a schema here: the compiler then asks for its row in
 * `traits.ts` and its case in `fold.ts`. `versions.ts` says what a change to a released event needs.
 */
import * as z from 'zod';
import { commentEvents } from './comments';
import { commitIdSchema, flushStepSchema, rootBranchSchema } from './files';
import { frameworkEvents } from './framework-events';
import { gateAnswerSchema, gateQuestionSchema } from './gate';
import { guidanceItemSchema, outsetSchema } from './guidance';
import { agentOffersSchema, agentSessionSchema } from './hosted';
import {
  contentPartSchema,
  contextUseSchema,
  imageParts,
  inboxMessageSchema,
  modelChoiceSchema,
  planStepSchema,
  responsePartSchema,
  textParts,
  usageSchema,
  type PreparedImage,
} from './messages';
import { entryChangeSchema } from './overlay-changes';
import { placeSchema, type Place } from './place';
import { originSchema } from './session-kind';
import {
  agentIdentitySchema,
  checkSchema,
  commandRunSchema,
  delegationOriginSchema,
  reportSchema,
  reviewSchema,
  taskEndSchema,
  taskSpecSchema,
} from './tasks';
import { workingStateSchema } from './working-state';

export const runStatusSchema = z.enum(['completed', 'paused', 'waiting', 'failed']);

const sessionEvents = [
  z.object({ type: z.literal('session-created'), title: z.string().optional(), origin: originSchema.optional() }),
  /** A first event that carries on from a place in another session, whose log and blobs this one then needs. */
  z.object({
    type: z.literal('session-forked'),
    title: z.string(),
    from: placeSchema,
    model: modelChoiceSchema.optional(),
    work: workingStateSchema,
    /** Makes it a worker or a reviewer, which starts from its inbox and not from its parent's conversation. */
    post: agentIdentitySchema.optional(),
  }),
  z.object({ type: z.literal('session-renamed'), title: z.string() }),
  /** Cleanup spares a pinned session. */
  z.object({ type: z.literal('session-pinned'), pinned: z.boolean() }),
  /** The session was deleted while forks needed it. It is removed with the last of them. */
  z.object({ type: z.literal('session-hidden') }),
  z.object({
    type: z.literal('checkpoint-made'),
    label: z.string(),
    reason: z.enum(['turn', 'flush', 'error', 'manual', 'restore', 'reject', 'task', 'command']),
    /** For one after a turn, the first few paths that the turn changed. */
    files: z.array(z.string()).optional(),
  }),
  /** Carries the work as it was at the position `to`, so that the fold needs nothing but the event. */
  z.object({ type: z.literal('checkpoint-restored'), to: z.int(), label: z.string(), work: workingStateSchema }),
  /** Stands where a repair found a record that could not be read. */
  z.object({ type: z.literal('lost') }),
] as const;

/** The call is in the model's last response, and is the first of that response's calls to have no result. */
const modelCallerSchema = z.object({ kind: z.literal('model'), callId: z.string() });

/** A guest's call is stored only with its result. It is no part of a run, and leaves nothing due. */
const guestCallerSchema = z.object({
  kind: z.literal('guest'),
  guest: z.string(),
  tool: z.string(),
  subject: z.string(),
  /** What went out with the result, in place of the first `taken` messages of the inbox. */
  told: z.array(inboxMessageSchema),
  taken: z.int(),
});

/** Who made a call as a guest, and what the call was. */
export type GuestCaller = z.infer<typeof guestCallerSchema>;

const conversationEvents = [
  z.object({ type: z.literal('message-queued'), message: inboxMessageSchema }),
  /** Empties the inbox into the conversation. */
  z.object({
    type: z.literal('messages-sent'),
    messages: z.array(inboxMessageSchema),
    /** True if they start a turn in plan mode, and false if they start the first ordinary turn after one. */
    planning: z.boolean().optional(),
  }),
  /** Rules and the like, which join the conversation at once. */
  z.object({ type: z.literal('guidance-given'), items: z.array(guidanceItemSchema) }),
  /** Replaces the agent's checklist. */
  z.object({ type: z.literal('plan-updated'), steps: z.array(planStepSchema) }),
  /** More of a response in progress. `step` is the position from which its request was derived. */
  z.object({ type: z.literal('response-streamed'), step: z.int(), text: z.string(), reasoning: z.string() }),
  z.object({
    type: z.literal('response-finished'),
    step: z.int(),
    model: modelChoiceSchema,
    parts: z.array(responsePartSchema),
    usage: usageSchema,
    context: contextUseSchema.optional(),
  }),
  /** A whole response that was paid for and is no part of the conversation. */
  z.object({ type: z.literal('response-discarded'), step: z.int(), reason: z.string(), usage: usageSchema }),
  z.object({ type: z.literal('request-retried'), step: z.int(), reason: z.string(), delayMs: z.number() }),
  /** A tool's result, whoever called it. It is stored with the changes that the call staged at the paths `changed`. */
  z.object({
    type: z.literal('call-finished'),
    caller: z.discriminatedUnion('kind', [modelCallerSchema, guestCallerSchema]),
    parts: z.array(contentPartSchema),
    failed: z.boolean(),
    changed: z.array(z.string()),
  }),
] as const;

const compactionEvents = [
  /** Requests leave out the tool output before `from`. The log keeps it. */
  z.object({ type: z.literal('output-dropped'), from: placeSchema }),
  /** Requests hold this instead of the messages before `from`. The log keeps them. */
  z.object({
    type: z.literal('context-summarised'),
    from: placeSchema,
    summary: z.string(),
    /** These are copied from the log, and are not the model's words. */
    instructions: z.array(z.string()),
    decisions: z.array(z.string()),
    stagedFiles: z.array(z.string()),
    guidance: z.array(guidanceItemSchema).optional(),
    /** As in the working state at the time. */
    plan: z.array(planStepSchema).optional(),
    planning: z.boolean().optional(),
    usage: usageSchema,
  }),
] as const;

const commandEvents = [
  /** Stored before any outside call acts: for a command, before it is spawned. */
  z.object({ type: z.literal('call-started'), callId: z.string() }),
  /** The next piece of the command's output is the blob `hash`. `tail` is the end of all the output so far. */
  z.object({ type: z.literal('command-printed'), hash: z.string(), tail: z.string() }),
  /** Stored with the command's changes and its result. */
  z.object({ type: z.literal('command-ended'), ...commandRunSchema.shape }),
  /** Stored with the result of its call, before it is spawned. The next three name it by this event's position. */
  z.object({ type: z.literal('background-started'), callId: z.string(), command: z.string() }),
  z.object({ type: z.literal('background-printed'), of: z.int(), hash: z.string(), tail: z.string() }),
  z.object({ type: z.literal('background-stop-requested'), of: z.int() }),
  z.object({ type: z.literal('background-ended'), of: z.int(), outcome: z.string() }),
  /** The user's files changed during a command that could write them. This machine keeps the earlier `paths` under `id`. */
  z.object({
    type: z.literal('real-files-changed'),
    id: z.string().regex(/^[\w-]+$/),
    paths: z.array(z.string()),
    lost: z.array(z.string()),
  }),
  z.object({ type: z.literal('real-files-restored'), id: z.string() }),
  /** A check of the accepted hunks, which holds for as long as they have this fingerprint. */
  z.object({
    type: z.literal('verified'),
    command: z.string(),
    fingerprint: z.string(),
    passed: z.boolean(),
    output: z.string(),
  }),
] as const;

const decisionEvents = [
  z.object({ type: z.literal('gate-opened'), ...gateQuestionSchema.shape }),
  z.object({ type: z.literal('gate-answered'), gate: z.int(), hash: z.string(), ...gateAnswerSchema.shape }),
  z.object({
    type: z.literal('decision-recorded'),
    title: z.string(),
    choice: z.string(),
    reasoning: z.string(),
    alternatives: z.array(z.string()),
    guest: z.string().optional(),
  }),
] as const;

const runEvents = [
  /** `preamble` is the blob of the system prompt and the tools, which every request of the run starts with. */
  z.object({
    type: z.literal('run-started'),
    model: modelChoiceSchema,
    preamble: z.string(),
    outset: outsetSchema.optional(),
  }),
  /** Replaces the run's preamble by one with the tools of MCP servers. `reason` says why some of those are missing. */
  z.object({ type: z.literal('tools-added'), preamble: z.string(), reason: z.string().optional() }),
  z.object({ type: z.literal('stop-requested') }),
  z.object({ type: z.literal('run-ended'), status: runStatusSchema, reason: z.string().optional() }),
] as const;

const hostingEvents = [
  /** An agent begins a session of its own. `reason` says why, if there was a conversation before. Greenroom's has no `id`. */
  z.object({
    type: z.literal('agent-started'),
    ...agentSessionSchema.pick({ agent: true, id: true, folder: true }).shape,
    reason: z.string().optional(),
  }),
  z.object({ type: z.literal('agent-offered'), agent: z.string(), ...agentOffersSchema.shape }),
  z.object({ type: z.literal('agent-mode-chosen'), agent: z.string(), mode: z.string() }),
] as const;

const overlayEvents = [
  /** Each entry replaces its path's; an unchanged one removes it. */
  z.object({
    type: z.literal('overlay-changed'),
    entries: z.array(entryChangeSchema),
    /** What made it, where no event that is stored with it says so. `shared` is a terminal or a program of the agent's. */
    by: z.enum(['terminal', 'background', 'shared']).optional(),
  }),
  /** The versions of files that the model has seen. One marked `later` counts only from its next response on. */
  z.object({
    type: z.literal('files-seen'),
    files: z.array(z.object({ path: z.string(), hash: z.string().nullable(), later: z.literal(true).optional() })),
  }),
  z.object({
    type: z.literal('hunks-decided'),
    decision: z.enum(['accept', 'reject']),
    hunks: z.array(z.object({ path: z.string(), id: z.string(), line: z.int() })),
    reason: z.string().optional(),
    /** The person's login name. */
    by: z.string(),
  }),
  /** The next `events` are a step of a review, which can be undone. */
  z.object({
    type: z.literal('review-step'),
    kind: z.enum(['accept', 'reject', 'resolve', 'edit', 'restage']),
    what: z.string(),
    events: z.int(),
  }),
  /** The step had `rejected` so many hunks. `withdrawn` is the index in the inbox of its note, if that was not yet sent. */
  z.object({ type: z.literal('review-step-undone'), step: z.int(), rejected: z.int(), withdrawn: z.int().optional() }),
] as const;

const flushEvents = [
  /** The journal of a flush, stored with every original before the first file is touched. */
  z.object({
    type: z.literal('flush-started'),
    /** Names its temporary files. */
    id: z.string(),
    /** It is the inverse of the session's last flush. */
    undo: z.boolean(),
    steps: z.array(flushStepSchema),
    /** What the overlay becomes if it commits. */
    entries: z.array(entryChangeSchema),
    /** Shows which checkout it writes. */
    mark: z.string().optional(),
  }),
  /** `leftAlone` are the paths that matched neither side of their step. */
  z.object({
    type: z.literal('flush-committed'),
    undo: z.boolean(),
    /** It came in an archive, whose originals nobody here has seen, so neither it nor an earlier one can be undone. */
    imported: z.literal(true).optional(),
    written: z.array(z.string()),
    leftAlone: z.array(z.string()),
  }),
  z.object({ type: z.literal('flush-rolled-back'), leftAlone: z.array(z.string()) }),
] as const;

/** `flushes` are the positions of the `flush-started` events that a commit covers. */
const gitEvents = [
  /** The branches that the session's work is made on. */
  /** With `flush`, they are those on which the flush that started there was made. */
  z.object({ type: z.literal('branches-noted'), branches: z.array(rootBranchSchema), flush: z.int().optional() }),
  z.object({ type: z.literal('git-commit-requested'), flushes: z.array(z.int()), message: z.string() }),
  /** Flushed files changed during a commit that then failed. */
  z.object({ type: z.literal('git-hook-edited'), flushes: z.array(z.int()), steps: z.array(flushStepSchema) }),
  /** These paths are done with. There is no `commit` if none was needed for them. */
  z.object({
    type: z.literal('git-committed'),
    flushes: z.array(z.int()),
    paths: z.array(z.string()),
    commit: commitIdSchema.optional(),
    branch: z.string().optional(),
  }),
] as const;

/** In the log of the session that delegates. With one log for all siblings, no two of them can take the same lock. */
const delegationEvents = [
  z.object({ type: z.literal('tasks-delegated'), origin: delegationOriginSchema, tasks: z.array(taskSpecSchema) }),
  /** A corrective task joins those under way. */
  z.object({ type: z.literal('task-added'), spec: taskSpecSchema }),
  z.object({ type: z.literal('task-started'), task: z.int(), worker: z.string() }),
  z.object({ type: z.literal('paths-locked'), task: z.int(), paths: z.array(z.string()) }),
  z.object({ type: z.literal('lock-awaited'), task: z.int(), holder: z.int(), path: z.string() }),
  /** A person took these locks from a task. */
  z.object({ type: z.literal('locks-released'), task: z.int(), paths: z.array(z.string()), by: z.string() }),
  /** Frees the task's locks. A merge is stored in the same transaction, just before it. */
  z.object({ type: z.literal('task-ended'), task: z.int(), ...taskEndSchema.shape }),
  z.object({ type: z.literal('workflow-blocked'), reason: z.string() }),
  /** Every task has ended, and the session's own model has been told how. */
  z.object({ type: z.literal('delegation-ended') }),
] as const;

/** In the log of a worker or a reviewer. */
const assignmentEvents = [
  z.object({ type: z.literal('agent-restarted'), reason: z.string(), delayMs: z.number() }),
  z.object({ type: z.literal('report-submitted'), report: reportSchema }),
  z.object({ type: z.literal('task-checked'), check: checkSchema }),
  /** Names the reviewer's session before that is created. */
  z.object({ type: z.literal('review-started'), reviewer: z.string() }),
  /** Stored in the reviewer's log, and then in the worker's. */
  z.object({ type: z.literal('review-submitted'), review: reviewSchema }),
] as const;

export const eventSchema = z.discriminatedUnion('type', [
  ...sessionEvents,
  ...conversationEvents,
  ...compactionEvents,
  ...commandEvents,
  ...decisionEvents,
  ...runEvents,
  ...hostingEvents,
  ...overlayEvents,
  ...commentEvents,
  ...flushEvents,
  ...gitEvents,
  ...delegationEvents,
  ...assignmentEvents,
  ...frameworkEvents,
]);

/** Something that happened in a session. */
export type SessionEvent = z.infer<typeof eventSchema>;

/** The name of a type of event. */
export type EventType = SessionEvent['type'];

/** The events of one type. */
export type EventOf<Type extends EventType> = Extract<SessionEvent, { type: Type }>;

/** An event with its place, and its time in milliseconds since the epoch. */
export type Logged<Event extends SessionEvent = SessionEvent> = Event & Place & { readonly at: number };

/** The event that records the result of the model's call with this id, or of a guest's call. */
export function callFinished(
  call: string | GuestCaller,
  {
    output,
    images = [],
    failed = false,
    changed = [],
  }: { output: string; images?: readonly PreparedImage[]; failed?: boolean; changed?: string[] },
): SessionEvent {
  const caller = typeof call === 'string' ? ({ kind: 'model', callId: call } as const) : call;
  return { type: 'call-finished', caller, parts: [...textParts(output), ...imageParts(images)], failed, changed };
}
