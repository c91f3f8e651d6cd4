import fs from 'node:fs';
import path from 'node:path';
import type { WorkspaceQuery } from '../../src/extension/modules/chat/backend';
import type { SessionEvent } from '../../src/extension/modules/chat/backend/events/events';
import { locateWorkspace } from '../../src/extension/modules/chat/backend/registry/registry';
import { SessionLog } from '../../src/extension/modules/chat/backend/storage/session-log';
import { openStoreInWorker } from '../../src/extension/modules/chat/backend/storage/sqlite/store-thread';
import { makeFolder } from '../../test/support/folders';
import type { Setup } from '../setup';
import { rareWord, text } from './text';

/** How many messages of a history hold each rare word. */
export const RARE_HITS = 10;
/** The session that is filled last. It has 100 messages in a history of any size. */
export const LATEST_SESSION = '00000000cafe';

const LATEST_MESSAGES = 100;
const LEAST_SESSIONS = 50;
const SESSION_MESSAGES = 500;
/** As in the session log. */
const SNAPSHOT_EVERY = 100;

/** The workspace in a history's folder. */
export function queryOf(folder: string): WorkspaceQuery {
  return { kind: 'at', path: path.join(folder, 'project'), home: path.join(folder, 'home') };
}

/** Opens the log of a history's folder, with the store in a thread of its own as a workspace has it. */
export async function openLog(folder: string): Promise<SessionLog> {
  return new SessionLog(await openStoreInWorker((await locateWorkspace(queryOf(folder))).store));
}

/** The text of one of a history's messages. */
export function messageText(number: number, messages: number): string {
  return text(number, rareWord(number % Math.floor(messages / RARE_HITS)));
}

/** A user's message, as the event that stores it. */
export function userMessage(text: string): SessionEvent {
  return { type: 'messages-sent', messages: [{ from: 'user', parts: [{ type: 'text', text }], attachments: [] }] };
}

/** A model's response, as the event that stores it. */
export function modelMessage(text: string, step: number): SessionEvent {
  return {
    type: 'response-finished',
    step,
    model: { provider: 'openai-compatible', model: 'scripted' },
    parts: [{ type: 'text', text }],
    usage: { inputTokens: 0, outputTokens: 0 },
  };
}

/** The folder of a new history of 1,000 messages. */
export async function smallHistory(): Promise<string> {
  const folder = makeFolder();
  await fill(folder, 1000);
  return folder;
}

/** The folder of a history that rows share. */
export function largeHistory(setup: Setup, messages: number): Promise<string> {
  return setup.fixture(`history-${messages}`, (folder) => fill(folder, messages));
}

async function fill(folder: string, messages: number): Promise<void> {
  fs.mkdirSync(path.join(folder, 'project'));
  const log = await openLog(folder);
  const earlier = messages - LATEST_MESSAGES;
  const sessions = Math.max(LEAST_SESSIONS, Math.round(messages / SESSION_MESSAGES)) - 1;
  // Lengths vary by a fifth, so that sessions end at all distances from their last snapshot.
  const startOf = (session: number): number =>
    Math.min(earlier, Math.round(((session + ((session * 0.618) % 1) / 5) * earlier) / sessions));
  const texts = (from: number, to: number): string[] =>
    Array.from({ length: to - from }, (_, index) => messageText(from + index, messages));
  for (let session = 0; session < sessions; session++) {
    await addSession(log, texts(startOf(session), startOf(session + 1)));
  }
  await addSession(log, texts(earlier, messages), LATEST_SESSION);
  await log.store.close();
}

/** Two transactions, which leave the last snapshot where a transaction for each message would have left it. */
async function addSession(log: SessionLog, texts: readonly string[], id?: string): Promise<void> {
  const events = texts.map((text, index) => (index % 2 === 0 ? userMessage(text) : modelMessage(text, index + 1)));
  const split = Math.max(0, events.length - ((events.length + 1) % SNAPSHOT_EVERY));
  const session = await log.create({ type: 'session-created', title: 'Work' }, { id, more: events.slice(0, split) });
  if (split < events.length) await log.append(session, ...events.slice(split));
}
