/* Starting a session from a place in another. The other stays as it is. */
import { GreenroomError } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import { textOfParts, type InboxMessage, type StoredAttachment } from '../../events/messages';
import { lookupIn } from '../../storage/event-ranges';
import { forkSession } from '../../storage/forks';
import type { SessionLog } from '../../storage/session-log';
import type { Services } from '../services';
import { checkedName } from '../sessions';
import type { Attachment, Prompt } from '../views';
import { findPlace, findPoint, type Point } from './points';
import { workAt } from './restore';

const FORK_SUFFIX = ' (fork)';

/** Starts a session that carries on from a point. */
export async function forkAt(services: Services, id: string, title?: string): Promise<string> {
  const { log, staging } = services;
  const name = title === undefined ? undefined : checkedName(title, 'title');
  // An interrupted flush is ended first, so that a fork of the present does not start in the middle of it.
  await staging.journal.recover();
  const { shownIn, ...place } = await findPoint(log, id);
  return forkSession(log, place, name ?? forkTitle(shownIn.title), await workAt(services, place));
}

/** Starts a session that has everything before the user's message `item`, and gives that message back. */
export async function forkBefore(services: Services, item: string): Promise<{ session: string; prompt: Prompt }> {
  const { log, staging } = services;
  const [, id = item, number] = /^(.+)\.(\d+)$/.exec(item) ?? [];
  await staging.journal.recover();
  const point = await findPlace(log, id);
  const messages = await messagesAt(log, point);
  const index = Number(number);
  const message = messages[index];
  if (message?.from !== 'user' || message.agent !== undefined)
    throw new GreenroomError('invalid', `${item} is not one of your messages. Choose one that is.`);

  const prompt = await promptOf(log, message);
  const before = { session: point.session, position: point.position - 1 };
  const { work, blobs } = await workAt(services, before);
  // The messages that were sent together are still owed to the model, but for this one and the user's later ones.
  const inbox = messages.filter(({ from }, at) => at < index || from !== 'user');
  const session = await forkSession(log, before, forkTitle(point.shownIn.title), { work: { ...work, inbox }, blobs });
  const { planning } = (await log.stateAt(point.session, point.position)).work;
  return { session, prompt: { ...prompt, ...(planning && { plan: true }) } };
}

/** What was sent as `message`. Its images, and its texts from outside the workspace, come back as they were stored. */
async function promptOf(log: SessionLog, { parts, attachments }: InboxMessage & { from: 'user' }): Promise<Prompt> {
  const images = parts.filter((part) => part.type === 'image');
  const files = [
    ...(await Promise.all(
      images.map(async ({ name = 'image', hash }) => ({ name, bytes: await log.store.blob(hash) })),
    )),
    ...attachments.filter((each) => each.isOutside).map(({ path, text }) => ({ name: path, bytes: Buffer.from(text) })),
  ];
  return {
    text: textOfParts(parts.filter(({ type }) => type === 'text')),
    attachments: attachments.filter((each) => !each.isOutside).map(attachAgain),
    ...(files.length > 0 && { files }),
  };
}

async function messagesAt(log: SessionLog, point: Point): Promise<readonly InboxMessage[]> {
  const event = await lookupIn(log)(point);
  if (event?.type === 'messages-sent') return event.messages;
  return event?.type === 'call-finished' && event.caller.kind === 'guest' ? event.caller.told : [];
}

/** Only a quotation keeps its text. The others are read again as the message is sent. */
function attachAgain({ kind, path, lines, text }: StoredAttachment): Attachment {
  return {
    path,
    ...(kind && { kind }),
    ...(lines && { lines }),
    ...((kind === 'review' || kind === 'staged') && { text }),
  };
}

function forkTitle(title: string): string {
  return title.slice(0, limits.titleCharacters - FORK_SUFFIX.length).replace(/\p{Surrogate}$/u, '') + FORK_SUFFIX;
}
