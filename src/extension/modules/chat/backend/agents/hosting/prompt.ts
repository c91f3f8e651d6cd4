/* What a hosted agent is sent at the start of a turn. It is derived from the log, as a request to a model is. */
import fs from 'node:fs';
import { join } from 'node:path';
import type * as acp from '@agentclientprotocol/sdk';
import { limits } from '../../../../../../shared/limits';
import { hashOf } from '../../events/blob';
import type { AgentOffers } from '../../events/hosted';
import type { Message, RequestImage } from '../../events/messages';
import type { SessionState } from '../../events/session-state';
import type { Tree } from '../../tree/tree';
import { Conversation, tagged, type ConversationEntry } from '../context/conversation';
import { fitTexts, tokensIn, tokensInCharacters } from '../context/tokens';
import { clip } from '../excerpt';
import { planModeNote } from '../plan-mode';
import type { Run } from '../run';

const OUTPUT_CHARACTERS = 1000;
const LEAST_TOKENS = 150;
/** The share of a transcript that the user's own messages may take, however old they are. */
const USERS_SHARE = 0.4;

const STAGED =
  'You are running inside Greenroom. Your changes to files are staged, and the user reviews them before they reach the real project. ' +
  'Edit files and run commands as usual, but do not commit, stash or switch branches.';
const PLANNING =
  'The user wants a plan first, so change no file in this turn: any change would be thrown away. End your turn by explaining the plan briefly.';
const HANDED_OVER =
  'This conversation began without you, and what follows is its record, which may be shortened. The changes made so far are in the files, except those that the user rejected.';
const CUT_OFF = 'You may not remember all of your last turn, so here is its record.';
const SUBMITTING = {
  work: 'If you have no tool submit_report, your last message is your report.',
  review:
    'If you have no tool submit_review, your last message is your review. End it with the line "Verdict: approve" or "Verdict: request_changes".',
};

/** What the prompt depends on besides the log. */
export interface PromptContext {
  readonly tree: Tree;
  /** What the agent knows of the conversation. */
  readonly remembers: 'all' | 'earlier-turns' | 'nothing';
  readonly duties?: string;
  readonly takesImages: boolean;
  readonly commands: AgentOffers['commands'];
}

/** The messages that have come since the agent last acted, after as much of the rest as it lacks. */
export class AgentPrompt {
  private constructor(
    private readonly state: SessionState,
    private readonly summary: readonly Message[],
    private readonly past: readonly ConversationEntry[],
    private readonly due: readonly ConversationEntry[],
  ) {}

  static async at({ log, session }: Run, state: SessionState): Promise<AgentPrompt> {
    const conversation = new Conversation(log, session);
    await conversation.advance(state);
    // The agent finds the project's rules by itself.
    const entries = conversation.entries.filter(({ guidance }) => !guidance);
    const acted = entries.findLastIndex(({ message, isHostedCall }) => message.role !== 'user' || isHostedCall) + 1;
    const summary = conversation.summary ? conversation.messages().slice(0, 1) : [];
    return new AgentPrompt(state, summary, entries.slice(0, acted), entries.slice(acted));
  }

  /** Whether any agent has acted in the conversation. */
  get hasPast(): boolean {
    return this.summary.length + this.past.length > 0;
  }

  /** Whether the last turn was cut off, and nothing has been said since. */
  get isMidTurn(): boolean {
    // A turn that ended may have news waiting, such as a reviewer's comments.
    const hasEnded = this.past.at(-1)?.message.role === 'assistant' && this.state.work.inbox.length > 0;
    return this.hasPast && this.due.length === 0 && !hasEnded;
  }

  blocks(context: PromptContext): acp.ContentBlock[] {
    const modeNotes = [true, false].map((planning) => tagged('greenroom', planModeNote(planning)));
    const messages = this.due.flatMap(({ message }) => (message.role === 'user' ? message : []));
    const said = messages.map(({ text }) => text).filter((text) => !modeNotes.includes(text));
    const mode = this.state.work.planning
      ? [tagged('greenroom', PLANNING)]
      : messages.some(({ text }) => text === modeNotes[1])
        ? [tagged('greenroom', 'Plan mode is over: you can change files again.')]
        : [];
    const texts = [...this.background(context), ...mode, ...said];
    // An agent looks for a slash command at the very start.
    const command = said.findLast((text) => context.commands.some(({ name }) => text.split(/\s/, 1)[0] === `/${name}`));
    const ordered = command === undefined ? texts : [command, ...texts.filter((text) => text !== command)];
    return [
      ...ordered.map((text) => ({ type: 'text', text }) as const),
      ...messages.flatMap(({ images = [] }) => images).map((image) => imageBlock(image, context)),
    ];
  }

  private background({ remembers, duties, tree: { layout } }: PromptContext): string[] {
    if (remembers === 'all') return [];
    if (remembers === 'earlier-turns') {
      const start = this.past.findLastIndex(({ instruction }) => instruction !== undefined);
      return [tagged('greenroom', CUT_OFF), transcriptOf([], this.past.slice(Math.max(0, start)))];
    }
    const { assignment } = this.state;
    const places = layout.areas.rootFolders.map((folder) => layout.seen(folder)).join(' and ');
    const where = `The project is at ${places}.${layout.isMounted ? '' : " Its usual path leads to the user's own files, so never use that."}`;
    const notes = [STAGED, where, duties, assignment && SUBMITTING[assignment.duty], this.hasPast && HANDED_OVER];
    const record = this.hasPast ? [transcriptOf(this.summary, this.past)] : [];
    return [tagged('greenroom', notes.filter(Boolean).join('\n\n')), ...record];
  }
}

/** The latest entries that fit, after the user's own messages among those that do not. */
function transcriptOf(summary: readonly Message[], entries: readonly ConversationEntry[]): string {
  const room = tokensInCharacters(limits.agentCharacters.transcript);
  const texts = entries.map(({ message, instruction }) => recordOf(message, instruction !== undefined));
  const latest = fitTexts(texts, room * (1 - USERS_SHARE), LEAST_TOKENS);
  const older = texts.filter(
    (_, index) => index < texts.length - latest.length && entries[index]?.instruction !== undefined,
  );
  const left = room - tokensIn(latest.join(''));
  const first = fitTexts([...summary.map((message) => recordOf(message, false)), ...older], left, LEAST_TOKENS);
  return tagged('transcript', [...first, ...latest].join('\n\n'));
}

function recordOf(message: Message, isUsers: boolean): string {
  switch (message.role) {
    case 'user':
      return isUsers ? tagged('user', message.text) : message.text;
    case 'tool':
      return tagged('result', clip(message.output, OUTPUT_CHARACTERS));
    case 'assistant': {
      const lines = message.parts.flatMap((part) => {
        if (part.type !== 'tool-call') return part.type === 'text' ? part.text : [];
        return `[Called ${part.name}: ${clip(JSON.stringify(part.input), OUTPUT_CHARACTERS)}]`;
      });
      return tagged('agent', lines.join('\n'));
    }
  }
}

/** An agent that takes no image in a prompt may still have a tool that reads one. */
function imageBlock({ mediaType, bytes }: RequestImage, { takesImages, tree }: PromptContext): acp.ContentBlock {
  if (takesImages) return { type: 'image', mimeType: mediaType, data: Buffer.from(bytes).toString('base64') };
  const file = join(tree.temp, `${hashOf(bytes).slice(0, 12)}.${mediaType.replace('image/', '')}`);
  fs.writeFileSync(file, bytes);
  return { type: 'text', text: tagged('greenroom', `The user attached an image, which is in the file ${file}.`) };
}
