/*
 * A call that acts outside the store, such as a command, cannot be stored in one transaction with its effect. So:
 *
 * 1. It acts only if it needs no approval, or a person approved this very subject in this checkout.
 * 2. Its start is stored before it acts, and its result afterwards.
 * 3. If it has a start and no result, it may have run. It never reaches this file again: the loop, or the user's next
 *    message, gives it `mayHaveRun` as its result.
 */
import { GreenroomError } from '../../../../../shared/errors';
import { callKinds, type CallKind } from '../../../../../shared/gates';
import { hashOf } from '../events/blob';
import type { SessionEvent } from '../events/events';
import { approvalSubject, type Gate } from '../events/gate';
import { placeId, type Place } from '../events/place';
import type { Run, RunEnding } from './run';
import type { RunToolContext } from './tools/tool';

/** What a tool wants to do outside the store. */
export interface OutsideCall {
  /** Its row in `callKinds` has the words for it, and says what its subject is. */
  readonly kind: CallKind;
  /** All that a person needs to see in order to approve it. */
  readonly subject: string;
  /** Why it has to wait for a person; undefined if it need not. */
  reasonToAsk(): Promise<string | undefined>;
  /** Acts, and returns the events of its result. It returns none if it had to store them itself, with staged changes. */
  act(permit: CallPermit): Promise<readonly SessionEvent[]>;
}

/** What an outside call gets once it may act. */
export interface CallPermit {
  /** A person approved it, as opposed to its needing no approval. */
  readonly isApproved: boolean;
  /** Stores the start. Call it last thing before acting, so that a failure to get ready is not taken for a possible run. */
  start(): Promise<Place>;
}

/** Asks if need be, acts, and stores the result. Returns an ending while the call waits for a person. */
export async function makeOutsideCall(context: RunToolContext, outside: OutsideCall): Promise<RunEnding | undefined> {
  const { log, session, signal } = context.run;
  const { kind, subject } = outside;
  const { noun } = callKinds[kind];
  const question = { kind, subject, hash: hashOf(subject) };
  const gate = await gateFor(context, question);
  if (gate?.answer?.approved === false) {
    const reason = gate.answer.comment === undefined ? '' : ` Their reason: ${gate.answer.comment}`;
    throw new GreenroomError('refused', `The user denied this ${noun}, so it was not run.${reason}`);
  }
  const isApproved = gate?.answer !== undefined;
  const why = isApproved ? undefined : await outside.reasonToAsk();
  if (why !== undefined) {
    const events: SessionEvent[] = gate ? [] : [{ type: 'gate-opened', ...question, why }];
    return { status: 'waiting', reason: `A ${noun} is waiting for your approval.`, events };
  }

  const start = async (): Promise<Place> => {
    signal.throwIfAborted();
    const { position } = await log.append(session, { type: 'call-started', callId: context.call.id });
    return { session, position };
  };
  const result = await outside.act({ isApproved, start });
  if (result.length > 0) await log.append(session, ...result);
  return undefined;
}

/**
 * Tells whether a call other than a command needs no approval, by "always allow" or by the user's own rules. A rule is a
 * tool's name, a start of one followed by `*`, or a permission as `greenroom allowed` lists it.
 */
export async function userAllowsCall(
  { commands }: { readonly commands: Pick<Run['commands'], 'allowedTools' | 'permissions'> },
  { kind, subject }: { readonly kind: Exclude<CallKind, 'command'>; readonly subject: string },
): Promise<boolean> {
  const permission = callKinds[kind].permissionFor(subject);
  const [tool = ''] = permission.split(' ', 1);
  const allows = (rule: string): boolean =>
    rule === permission || (rule.endsWith('*') ? tool.startsWith(rule.slice(0, -1)) : rule === tool);
  return (commands.allowedTools ?? []).some(allows) || (await commands.permissions.read()).tools.includes(permission);
}

/** What the model and the user are told of a call that started and has no result. */
export function mayHaveRun(started: Place): string {
  return (
    'Greenroom was interrupted during this call, so it may have run, in whole or in part. It was not run again, ' +
    `and the files that it changed were not staged. read_output has what it printed under the id ${placeId(started)}.`
  );
}

/** The gate that asks this question. An approval from another checkout lets nothing run here, so that one is left out. */
export async function gateFor(
  { run, state: { gate } }: Omit<RunToolContext, 'call'>,
  { kind, hash }: Pick<Gate, 'kind' | 'hash'>,
): Promise<Gate | undefined> {
  if (gate?.kind !== kind || gate.hash !== hash) return undefined;
  if (!gate.answer?.approved) return gate;
  const isOurs = await run.staging.journal.checkout.made(approvalSubject(run.session, gate), gate.answer.mark);
  return isOurs ? gate : undefined;
}
