/*
 * Replies that arrive whole as far as the protocol goes, and yet are neither an answer nor usable calls. The model is
 * told what was wrong, so that the run cannot end on one; and since each is paid for, a few of them pause the run.
 */
import type { ResponsePart, ToolCall } from '../../events/messages';
import type { ModelRequest, ModelResponse } from '../providers/model';
import { fillerReplies } from '../providers/provider';
import { hasCallAsText } from './calls-as-text';

/** How a reply failed. The first three ran into the output limit. */
export type ReplyFault = 'cut-call' | 'cut-text' | 'cut-reasoning' | 'unreadable-call' | 'call-as-text' | 'empty';

/** A reply as it is stored. */
export interface CheckedReply {
  readonly parts: ResponsePart[];
  readonly fault?: ReplyFault;
  /** What the model is told of the fault, unless a call's result tells it. The user sees the first paragraph. */
  readonly note?: string;
}

const CUT_CALL =
  'Your reply reached the output limit in the middle of this call, and the same call would be cut off again. ' +
  'Work in parts of less than half that size: write the first part of a long file with write_file, ' +
  'then add each further part with edit_file, in a reply of its own.';
const CUT_TEXT =
  'Your response was cut off at the output limit. Continue from where it stopped.\n\n' +
  'If you were making a tool call, it was lost. Make it in smaller parts.';
const CUT_REASONING =
  'Your reply reached the output limit before it had any text or a whole tool call.\n\n' +
  'Think less, and take one small step now. Write a long file in parts.';
const CALL_AS_TEXT =
  "Your reply has a tool call written as text, so nothing was run. The server's tool support may be off.\n\n" +
  'Make the call through the tool-calling interface. If it was only an example, say so without repeating it.';
const EMPTY = 'Your reply was empty. Go on with the task, or say what you did if it is finished.';

/** So much of the reasoning that was cut is quoted back, since a reply of reasoning alone cannot be sent to any server. */
const QUOTED_REASONING_CHARACTERS = 2000;

/** Finds what is wrong with the reply to a request, if anything is. */
export function checkReply({ parts, finish }: ModelResponse, { tools, messages }: ModelRequest): CheckedReply {
  const calls = parts.filter((part) => part.type === 'tool-call');
  const last = parts.findLast((part) => part.type === 'tool-call' || part.text.trim() !== '');
  if (finish === 'length' && last?.type === 'tool-call') {
    // Arguments that parse prove nothing: a server may close the JSON of a cut call, and half a file would be staged.
    const cut: ToolCall = { ...last, input: {}, problem: CUT_CALL };
    return { parts: parts.map((part) => (part === last ? cut : part)), fault: 'cut-call' };
  }
  if (calls.some(({ problem }) => problem !== undefined)) return { parts, fault: 'unreadable-call' };
  if (calls.length > 0) return { parts };

  const said = (type: 'text' | 'reasoning'): string =>
    parts.map((part) => (part.type === type ? part.text : '')).join('');
  const isBlank = ['', ...fillerReplies].includes(said('text').trim());
  if (finish === 'length') {
    if (!isBlank) return { parts, fault: 'cut-text', note: CUT_TEXT };
    const end = said('reasoning')
      .slice(-QUOTED_REASONING_CHARACTERS)
      .replace(/^\p{Cs}/u, '');
    const quoted = end.trim() === '' ? '' : `\n\nYour notes ended with:\n${end}`;
    return { parts, fault: 'cut-reasoning', note: CUT_REASONING + quoted };
  }
  if (hasCallAsText(said(isBlank ? 'reasoning' : 'text'), tools, messages))
    return { parts, fault: 'call-as-text', note: CALL_AS_TEXT };
  return isBlank ? { parts, fault: 'empty', note: EMPTY } : { parts };
}

const MOST_IN_A_ROW = 3;
/** Good replies in between do not excuse a model that fails this often. */
const MOST_OF_LATEST = 6;
const LATEST = 20;

const PAUSES: Record<ReplyFault, string> = {
  'cut-call':
    "The model's tool calls keep being cut off at its output limit, though it was told to write in parts. " +
    'Ask for smaller files, or choose a model with a higher limit.',
  'cut-text':
    "The model's replies keep being cut off at its output limit. Resume to let it go on, or ask for less at once.",
  'cut-reasoning':
    'The model keeps using up its output limit before it says anything, most likely on thinking. ' +
    'Lower the effort, ask for a smaller step, or choose a model with a higher limit.',
  'unreadable-call':
    'The model keeps making tool calls whose arguments are not valid JSON. Resume to try again, or choose another model.',
  'call-as-text':
    "The model writes its tool calls as text, so none of them ran. The server's tool support is off, or does not fit " +
    'this model. Start llama.cpp with --jinja, or vLLM with --enable-auto-tool-choice and --tool-call-parser; ' +
    'elsewhere choose a model that supports tools. Then resume.',
  empty: 'The model keeps sending empty replies. Resume to ask again, send it a hint, or choose another model.',
};

/** Counts failed replies of all kinds together, so that taking turns between kinds does not escape the pause. */
export class FailedReplies {
  private latest: (ReplyFault | undefined)[] = [];

  /** Takes in how the next reply failed, if it did. Returns why to pause, if it is time to. */
  add(fault: ReplyFault | undefined): string | undefined {
    const previous = this.latest.at(-1);
    const latest = (this.latest = [...this.latest, fault].slice(-LATEST));
    if (fault === undefined) return undefined;
    const inARow = latest.length - 1 - latest.lastIndexOf(undefined);
    // Each of these costs a whole output limit and leaves nothing.
    const isWasteful = fault === 'cut-reasoning' && previous === fault;
    const isTooOften = inARow >= MOST_IN_A_ROW || latest.filter(Boolean).length >= MOST_OF_LATEST;
    return isWasteful || isTooOften ? PAUSES[fault] : undefined;
  }
}
