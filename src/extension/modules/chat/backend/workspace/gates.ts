import { clip } from '../agents/excerpt';
import { note } from '../agents/review-notes';
import { GreenroomError, hasCode } from '../model/errors';
import type { Gate } from '../model/gate';
import { idOf, placeOf } from '../model/place';
import type { RunState } from '../model/run-state';
import { personName } from './person';
import type { Services } from './services';
import type { GateView } from './views';
import type { Gates } from './workspace';

/** The use cases on gates. */
export class GateUseCases implements Gates {
  constructor(private readonly services: Services) {}

  async list(): Promise<GateView[]> {
    const { log } = this.services;
    const gates: GateView[] = [];
    for (const { id } of (await log.summaries()).filter(({ asking }) => asking)) {
      try {
        const gate = openGateOf(id, await log.state(id));
        if (gate) gates.push(gate);
      } catch (error) {
        if (!hasCode(error, 'damaged', 'too-new', 'not-found')) throw error;
      }
    }
    return gates;
  }

  async approve(
    gate: string,
    { comment, always }: { readonly comment?: string; readonly always?: boolean } = {},
  ): Promise<GateView> {
    const answered = await this.answer(gate, true, comment);
    if (always) await this.services.permissions.set(answered.subject, true);
    return answered;
  }

  deny(gate: string, comment?: string): Promise<GateView> {
    return this.answer(gate, false, comment);
  }

  allowed(): Promise<string[]> {
    return this.services.permissions.list();
  }

  async revoke(command: string): Promise<void> {
    if (!(await this.allowed()).includes(command))
      throw new GreenroomError('not-found', `"${command}" is not among the commands that are always allowed.`);
    await this.services.permissions.set(command, false);
  }

  private async answer(id: string, approved: boolean, given = ''): Promise<GateView> {
    const { log } = this.services;
    const place = placeOf(id);
    const question = place && (await log.eventAt(place, 'gate-opened'));
    if (!question)
      throw new GreenroomError('not-found', `There is no gate "${id}". \`greenroom gates\` lists the open ones.`);
    const { session, position, hash, subject } = question;
    const comment = given.trim() === '' ? undefined : given;
    const answer = { type: 'gate-answered', gate: position, hash, approved, comment, by: personName() } as const;
    // The comment of a denial is in the call's result. This note carries that of an approval, and keeps either through compaction.
    const told =
      comment === undefined
        ? []
        : [
            note(
              `The user ${approved ? 'approved' : 'denied'} a command, and said: ${comment}`,
              `On the command ${clip(subject, 200)}: ${comment}`,
            ),
          ];
    await log.update(session, (state) => {
      if (openGateOf(session, state)?.id === id) return { events: [answer, ...told] };
      throw new GreenroomError(
        'stale',
        `The gate ${id} is no longer open: it was answered, or its session has moved on.`,
      );
    });
    return gateView(session, question);
  }
}

/** The gate at which a session waits, if it does. */
export function openGateOf(session: string, { gate }: RunState): GateView | undefined {
  return gate && !gate.answer ? gateView(session, gate) : undefined;
}

function gateView(session: string, { position, kind, subject, at }: Gate): GateView {
  return { id: idOf({ session, position }), kind, session, subject, createdAt: new Date(at).toISOString() };
}
