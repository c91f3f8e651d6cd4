/* The demo: a scripted model that needs no key, and works through the real tools. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Message, ModelChoice, ResponsePart, ToolCall } from '../events/messages';
import { childOf } from '../vfs/paths';
import { cartEdits, edited, readmeEdit, sampleCheck, sampleFiles, taxFile } from './demo-sample';
import { untilAborted, type Model } from './providers/model';

/** The choice that plays the demo. */
export const demoModel: ModelChoice = { provider: 'demo', model: 'scripted-demo' };

/** The demo's model, which streams its script word by word. It works in the root of that name. */
export function createDemoModel(root = '', msPerWord = 45): Model {
  return {
    choice: demoModel,
    facts: {},
    ask: (request, control) =>
      untilAborted(control.signal, async () => {
        const { text, calls } = nextScene(request.messages, root);
        for (const word of text.split(/(?<= )/)) {
          await sleep(msPerWord, undefined, { signal: control.signal });
          control.onDelta('text', word);
        }
        const parts: ResponsePart[] = [
          { type: 'text', text },
          ...calls.map((call, index) => ({
            type: 'tool-call' as const,
            id: `demo_${request.messages.length}_${index}`,
            ...call,
          })),
        ];
        return { parts, usage: { inputTokens: 0, outputTokens: 0 }, finish: 'done' };
      }),
  };
}

/** What the demo is asked. */
export const demoPrompt = 'Fix the cart totals and make the tax rate configurable';

/** What the script says and does in one step. */
interface Scene {
  readonly text: string;
  readonly calls: readonly Pick<ToolCall, 'name' | 'input'>[];
}

type ToolMessage = Extract<Message, { role: 'tool' }>;

const readFiles = ['src/cart.js', 'README.md'] as const;

const onlyAScript =
  "I'm only a script, so I can't answer messages. Run **Greenroom: Choose Model** to set up a real model.";

const howToReview = `1. In **Review Staged Changes**, run **Comment on This Line** and then **Send Comments**. I'll answer in the thread.
2. **Accept** or **Reject** each change.
3. Run **Flush Accepted Changes** to write what you accepted. **Undo Last Flush** takes it back.

F1 lists these commands. In a terminal, \`greenroom review\` does all three steps.`;

const opening: Scene = {
  text: "This is a **scripted demo**, not a real model; the staging and the review are real. I'll start by reading the cart.",
  calls: [
    ...readFiles.map((path) => ({ name: 'read_file', input: { path } })),
    { name: 'list_dir', input: { path: 'src' } },
  ],
};

const inSample: readonly Scene[] = [
  {
    text: '`subtotal` ignores quantities, `legacyTotal` is unused, and `total` has its tax rate built in and never rounds.',
    calls: cartEdits.map((input) => ({ name: 'edit_file', input })),
  },
  {
    text: 'The rates belong in a file of their own, and the README should show how to use them.',
    calls: [
      { name: 'write_file', input: taxFile },
      { name: 'edit_file', input: readmeEdit },
    ],
  },
  {
    text: 'Now the tests. A command sees the staged files, not those on your disk.',
    calls: [{ name: 'run_command', input: { command: sampleCheck } }],
  },
];

/** The scene that follows `messages`, in the root of that name. It keeps nothing, so the demo resumes wherever it was cut off. */
function nextScene(messages: readonly Message[], root: string): Scene {
  const played = messages.flatMap((message) =>
    message.role === 'assistant' && message.model.provider === 'demo' ? [message.parts] : [],
  );
  const callsByScene = played
    .map((parts) => parts.filter((part) => part.type === 'tool-call'))
    .filter((calls) => calls.length > 0);
  const allResults = messages.filter((message) => message.role === 'tool');
  const results = callsByScene.map((calls) => allResults.filter(({ callId }) => calls.some(({ id }) => id === callId)));

  const [reads = [], listings = []] = results;
  const ownFolder = childOf(root, 'greenroom-demo');
  const folder = isSample(reads) ? undefined : freeFolder(ownFolder, listings[0]);
  if (played.flat().some((part) => part.type === 'text' && part.text.endsWith(howToReview))) {
    return answerComments(messages, childOf(folder ?? '', 'TODO.md'));
  }
  const scenes = [opening, ...(folder === undefined ? inSample : elsewhere(ownFolder, folder))];
  const scene = scenes[results.length] ?? closing(results.flat());
  const isInterrupted = results.length > 0 && messages.at(-1)?.role === 'user';
  return isInterrupted ? { ...scene, text: `${onlyAScript}\n\n${scene.text}` } : scene;
}

/** Tells whether the opening scene read the untouched sample. */
function isSample(results: readonly ToolMessage[]): boolean {
  const listing = results[readFiles.length];
  if (!listing || results.some(({ failed }) => failed) || listing.output.includes('tax.js')) return false;
  return readFiles.every((path, index) =>
    sampleFiles[path].split('\n').every((line) => results[index]?.output.includes(line)),
  );
}

/** The scenes for any other project, which build the cart in `folder`. They run nothing, since Node may be missing. */
function elsewhere(ownFolder: string, folder: string): Scene[] {
  const write = (name: string, content: string): Scene['calls'][number] => ({
    name: 'write_file',
    input: { path: `${folder}/${name}`, content },
  });
  return [
    {
      text: `The sample cart isn't here as I know it, so I'll leave your files alone and build one under \`${ownFolder}/\`.`,
      calls: [{ name: 'list_dir', input: { path: ownFolder } }],
    },
    {
      text: 'First the cart, with totals that count quantities and round to cents.',
      calls: [write('cart.js', edited('src/cart.js')), write('money.js', sampleFiles['src/money.js'])],
    },
    {
      text: 'Then the tax rates, and a README that shows how to use them.',
      calls: [write('tax.js', taxFile.content), write('README.md', edited('README.md'))],
    },
  ];
}

/** The files that an earlier demo left belong to the user now, so a later one gets a new folder. */
function freeFolder(ownFolder: string, listing: ToolMessage | undefined): string {
  if (!listing || listing.failed) return ownFolder;
  let take = 2;
  while (listing.output.includes(`take-${take}`)) take++;
  return `${ownFolder}/take-${take}`;
}

function closing(results: readonly ToolMessage[]): Scene {
  const someFailed = results.some(({ name, failed }) => failed && (name === 'write_file' || name === 'edit_file'));
  const outcome = someFailed ? 'Some changes could not be staged; the steps above say why.' : 'The changes are staged.';
  const check = results.find(({ name }) => name === 'run_command');
  const tests =
    check && (/\bfail 0\b/.test(check.output) ? 'The tests pass on them.' : 'I have not seen the tests pass.');
  const summary = [outcome, tests, '**Nothing on your disk has changed yet.**'].filter(Boolean).join(' ');
  return { text: `${summary}\n\n${howToReview}`, calls: [] };
}

/** A comment as Send Comments words it: its label, its place, its quote, and the first line of its text. */
const SENT_COMMENT = /^(Comment \d+), on (.+)\n(?:>.*\n)*(?:\(I wrote: .*\n)?(.*)/gm;

function commentsIn(messages: readonly Message[]): { label: string; note: string }[] {
  return messages
    .flatMap((message) => (message.role === 'user' ? [...message.text.matchAll(SENT_COMMENT)] : []))
    .map(([, label = '', place, text]) => ({ label, note: `- ${place}: ${text}\n` }));
}

/** A script can't do what a comment asks, so it stages a note of it in `file`. That gives the review a second round. */
function answerComments(messages: readonly Message[], file: string): Scene {
  const lastAnswer = messages.findLastIndex(
    (message) => message.role === 'assistant' && message.parts.every(({ type }) => type !== 'tool-call'),
  );
  const turn = messages.slice(lastAnswer + 1);
  const comments = commentsIn(turn);
  if (comments.length === 0) return { text: onlyAScript, calls: [] };
  const last = turn.findLast((message) => message.role === 'tool' || commentsIn([message]).length > 0);
  if (last?.role !== 'tool') {
    const content = ['# To do\n\n', ...commentsIn(messages).map(({ note }) => note)].join('');
    return { text: "I'll make a note of that.", calls: [{ name: 'write_file', input: { path: file, content } }] };
  }
  const answer = `A real model would change the code. I'm only a script, ${last.failed ? "and couldn't note it" : 'so I noted it'} in \`${file}\`.`;
  return { text: comments.map(({ label }) => `${label}: ${answer}`).join('\n\n'), calls: [] };
}
