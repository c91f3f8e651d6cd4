/* The kinds of outside call that can wait at a gate, and how the backend and every host word them. */
import { counted } from './wording';

/** What sets one kind of outside call apart at its gate. */
interface CallKindTraits {
  /** With `thing`, it makes "Run this command?" and "asks to run". */
  readonly verb: string;
  readonly thing: string;
  /** One such call, as in "The user denied this tool call". */
  readonly noun: string;
  /** A codicon. */
  readonly icon: string;
  /**
   * What "always allow" allows, as the person sees it and revokes it. It starts with the tool's name, except for a
   * command. It is derived from the subject, so an imported gate cannot show one thing and allow another.
   */
  permissionFor(subject: string): string;
}

/** A row here gives a kind of outside call its gate, its card in the chat and the monitor, and its question in the CLI. */
export const callKinds = {
  /** The subject is the command line. */
  command: { verb: 'run', thing: 'command', noun: 'command', icon: 'terminal', permissionFor: (line) => line },
  /** The subject is the name of an MCP server's tool, a space, and the arguments as JSON. */
  tool: {
    verb: 'call',
    thing: 'tool',
    noun: 'tool call',
    icon: 'plug',
    permissionFor: (subject) => subject.split(' ', 1).join(''),
  },
  /** The subject is the URL. */
  fetch: {
    verb: 'fetch',
    thing: 'page',
    noun: 'fetch',
    icon: 'globe',
    permissionFor: (url) => `fetch_url ${URL.canParse(url) ? new URL(url).host : url}`,
  },
  /** The subject is the names of the hosted agents that tasks are given to. */
  agent: {
    verb: 'start',
    thing: 'agent',
    noun: 'delegation',
    icon: 'hubot',
    permissionFor: (names) => `delegate ${names}`,
  },
} as const satisfies Record<string, CallKindTraits>;

/** Why only the user may choose a hosted agent. */
export const hostedAgentReach =
  'A hosted agent works outside the sandbox, with your network, home folder and secrets, and sends your code to its maker.';

/** The kind of a gate that holds back an outside call. */
export type CallKind = keyof typeof callKinds;

/** Tells whether a gate of this kind holds back an outside call. */
export function isCallKind(kind: string): kind is CallKind {
  return Object.hasOwn(callKinds, kind);
}

/** "Run this command?" */
export function callQuestion(kind: CallKind): string {
  const { verb, thing } = callKinds[kind];
  return `${capitalised(verb)} this ${thing}?`;
}

/** "2 approvals and 1 question". */
export function gatesInWords(gates: readonly { readonly kind: string }[]): string {
  const questions = gates.filter(({ kind }) => kind === 'question').length;
  const counts = Object.entries({ approval: gates.length - questions, question: questions });
  return counts.flatMap(([noun, count]) => (count > 0 ? counted(count, noun) : [])).join(' and ');
}

/** `words` with a capital first letter. */
export function capitalised(words: string): string {
  return words.charAt(0).toUpperCase() + words.slice(1);
}
