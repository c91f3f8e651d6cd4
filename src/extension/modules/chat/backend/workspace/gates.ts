import { GreenroomError, unlessUnreadable } from '../../../../../shared/errors';
import { callKinds, isCallKind } from '../../../../../shared/gates';
import { limits } from '../../../../../shared/limits';
import { rulesFor } from '../agents/commands/allow-rules';
import { clip } from '../agents/excerpt';
import { noteForModel } from '../agents/notes';
import { approvalSubject } from '../events/gate';
import { parsePlaceId, placeId } from '../events/place';
import { taskId } from '../events/tasks';
import type { LogChange, SessionLog } from '../storage/session-log';
import { agentsUnderWay, topSessionOf, type Agent } from '../tasks/agent-tree';
import { personName, type Services } from './services';
import type { GateView } from './views';

/**
 * Questions for a person. A host answers one only when a person tells it to. An answer takes effect at once while the
 * session's other tasks keep it running, and else at the next resume.
 */
export class Gates {
  constructor(private readonly services: Services) {}

  /** The open ones, of every session. */
  async list(): Promise<GateView[]> {
    const { log } = this.services;
    const gates: GateView[] = [];
    for (const { id } of (await log.summaries()).filter(({ asking }) => asking)) {
      const open = log.state(id).then((state) => openGatesOf(log, { session: id, state }));
      gates.push(...((await unlessUnreadable(open)) ?? []));
    }
    return gates;
  }

  /** With `always`, the gate's `permission` holds in this workspace from now on; or, with `prefix`, the gate's `rules` hold. */
  async approve(
    gate: string,
    { comment, always }: { readonly comment?: string; readonly always?: boolean | 'prefix' } = {},
  ): Promise<GateView> {
    if (always === 'prefix' && (await this.list()).some(({ id, rules }) => id === gate && !rules?.length)) {
      throw new GreenroomError(
        'invalid',
        'No prefix can safely stand for this command. Allow exactly this one instead. Nothing was approved.',
      );
    }
    const answered = await storeAnswer(this.services, gate, { verdict: 'approve', text: comment });
    const { permissions } = this.services;
    if (always === 'prefix') await permissions.allow('rules', answered.rules ?? []);
    else if (always && answered.permission !== undefined)
      await permissions.allow(answered.kind === 'command' ? 'lines' : 'tools', [answered.permission]);
    return answered;
  }

  /** The model is given the comment as the reason. A question that is denied is left for the agent to decide. */
  deny(gate: string, comment?: string): Promise<GateView> {
    return storeAnswer(this.services, gate, { verdict: 'deny', text: comment });
  }

  /** Answers a gate of the kind `question`, with one of its options or with any other text. */
  answer(gate: string, text: string): Promise<GateView> {
    return storeAnswer(this.services, gate, { verdict: 'answer', text });
  }

  /** The command lines, rules and tools that were approved with `always`. */
  async allowed(): Promise<string[]> {
    const { lines, rules, tools } = await this.services.permissions.read();
    return [...lines, ...rules, ...tools];
  }

  async revoke(permission: string): Promise<void> {
    if (!(await this.allowed()).includes(permission))
      throw new GreenroomError(
        'not-found',
        `"${permission}" is not always allowed. \`greenroom allowed\` lists those that are.`,
      );
    await this.services.permissions.revoke(permission);
  }
}

/** What a person says at a gate. `more` is stored with it, in the log of the agent that asks. */
interface GateReply {
  readonly verdict: 'approve' | 'deny' | 'answer';
  readonly text?: string;
  readonly more?: LogChange;
}

/** Closes an open gate, and returns it as it was. */
export async function storeAnswer(
  { log, staging }: Services,
  id: string,
  { verdict, text: given = '', more = { events: [] } }: GateReply,
): Promise<GateView> {
  const place = parsePlaceId(id);
  const question = place && (await log.eventAt(place, 'gate-opened'));
  if (!question)
    throw new GreenroomError('not-found', `There is no gate "${id}". \`greenroom gates\` lists the open ones.`);
  const { session, position, hash, subject, kind } = question;
  const closed = new GreenroomError(
    'stale',
    `The gate ${id} is no longer open: it was answered, or what it asked about has changed.`,
  );
  const open = await openGatesOf(log, { session, state: await log.state(session) });
  const view = open.find((gate) => gate.id === id);
  if (!view) throw closed;
  requireFit(view, verdict, given);
  const approved = verdict !== 'deny';
  const comment = given.trim() === '' ? undefined : given;
  const noun = isCallKind(kind) ? callKinds[kind].noun : undefined;
  const allowsCall = approved && isCallKind(kind);
  const mark = allowsCall ? await staging.journal.checkout.mark(approvalSubject(session, question)) : undefined;
  const answer = { type: 'gate-answered', gate: position, hash, approved, comment, by: personName(), mark } as const;
  // A denial's comment is in the call's result, but an approval's is not. As a note, either also outlives a compaction.
  const told =
    comment === undefined || noun === undefined
      ? []
      : [
          noteForModel(
            `The user ${approved ? 'approved' : 'denied'} a ${noun}, and said: ${comment}`,
            `On the ${noun} ${clip(subject, 200)}: ${comment}`,
          ),
        ];
  await log.update(session, ({ gate }) => {
    if (gate?.position === position && !gate.answer) return { ...more, events: [answer, ...told, ...more.events] };
    throw closed;
  });
  return view;
}

function requireFit({ id, kind }: GateView, verdict: GateReply['verdict'], text: string): void {
  const invalid = (why: string): GreenroomError => new GreenroomError('invalid', why);
  if (kind === 'question' && verdict === 'approve')
    throw invalid(`The gate ${id} is a question. Answer it with \`greenroom answer ${id} TEXT\`, or deny it.`);
  if (verdict !== 'answer') return;
  if (kind !== 'question') throw invalid(`The gate ${id} is no question. Approve or deny it.`);
  if (text.trim() === '') throw invalid('The answer is empty. To let the agent decide, deny the question.');
  if (text.length > limits.promptCharacters)
    throw invalid(`The answer is over ${limits.promptCharacters} characters. Put it in a file, and name that.`);
}

/** The open gates of an agent and of those that work for it. One whose task is no longer under way has none. */
export async function openGatesOf(log: SessionLog, agent: Agent): Promise<GateView[]> {
  const top = agent.state.kind === 'agent' ? await topSessionOf(log, agent.session) : agent.session;
  const underWay = await agentsUnderWay(
    log,
    top === agent.session ? agent : { session: top, state: await log.state(top) },
  );
  if (!underWay.some(({ session }) => session === agent.session)) return [];
  const below = top === agent.session ? underWay : await agentsUnderWay(log, agent);
  return below.flatMap(({ session, state: { gate, assignment } }) => {
    if (!gate || gate.answer) return [];
    const { position, kind, subject, why, options = [], at } = gate;
    const task = assignment && { task: { id: taskId(assignment.task), owner: assignment.agent, worker: session } };
    return {
      id: placeId({ session, position }),
      kind,
      session: top,
      subject,
      ...task,
      ...(isCallKind(kind) && { why, permission: callKinds[kind].permissionFor(subject) }),
      ...(kind === 'command' && { rules: rulesFor(subject) }),
      ...(kind === 'question' && { options }),
      createdAt: new Date(at).toISOString(),
    };
  });
}
