import type { Message, ToolCall } from '../../model/message';
import { childOf } from '../../vfs/paths';
import { cartEdits, edited, readmeEdit, taxFile } from './changes';
import { sampleFiles } from './sample-project';

/** What the demo is asked. */
export const demoPrompt = 'Fix the cart totals and make the tax rate configurable';

/** What the script says and does in one step. */
export interface Scene {
  readonly text: string;
  readonly calls: readonly Pick<ToolCall, 'name' | 'input'>[];
}

type Result = Extract<Message, { role: 'tool' }>;

const readFiles = ['src/cart.ts', 'README.md'] as const;

const onlyAScript =
  "I'm only a script, so I can't answer messages. Run **Greenroom: Choose Model** to set up a real model.";

const howToReview = `1. Run **Greenroom: Review Staged Changes**, and **Accept** or **Reject** each change.
2. Run **Greenroom: Flush Accepted Changes** to write what you accepted. **Undo Last Flush** takes it back.

In a terminal, the same steps are \`greenroom diff\`, \`accept\`, \`reject\`, \`flush\` and \`undo\`.`;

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
];

/** The scene that follows `messages`, in the root of that name. It keeps nothing, so the demo resumes wherever it was cut off. */
export function nextScene(messages: readonly Message[], root: string): Scene {
  const played = messages.flatMap((message) =>
    message.role === 'assistant' && message.model.provider === 'demo' ? [message.parts] : [],
  );
  if (played.flat().some((part) => part.type === 'text' && part.text.endsWith(howToReview))) {
    return { text: onlyAScript, calls: [] };
  }
  const callsByScene = played
    .map((parts) => parts.filter((part) => part.type === 'tool-call'))
    .filter((calls) => calls.length > 0);
  const allResults = messages.filter((message) => message.role === 'tool');
  const results = callsByScene.map((calls) => allResults.filter(({ callId }) => calls.some(({ id }) => id === callId)));

  const [reads = [], listings = []] = results;
  const scenes = [opening, ...(isSample(reads) ? inSample : elsewhere(childOf(root, 'greenroom-demo'), listings[0]))];
  const scene = scenes[results.length] ?? closing(results.flat());
  const isInterrupted = results.length > 0 && messages.at(-1)?.role === 'user';
  return isInterrupted ? { ...scene, text: `${onlyAScript}\n\n${scene.text}` } : scene;
}

/** Compares line by line, since a result may number the lines. */
function isSample(results: readonly Result[]): boolean {
  const listing = results[readFiles.length];
  if (!listing || results.some(({ failed }) => failed) || listing.output.includes('tax.ts')) return false;
  return readFiles.every((path, index) =>
    sampleFiles[path].split('\n').every((line) => results[index]?.output.includes(line)),
  );
}

function elsewhere(ownFolder: string, listing: Result | undefined): Scene[] {
  const folder = freeFolder(ownFolder, listing);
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
      calls: [write('cart.ts', edited('src/cart.ts')), write('money.ts', sampleFiles['src/money.ts'])],
    },
    {
      text: 'Then the tax rates, and a README that shows how to use them.',
      calls: [write('tax.ts', taxFile.content), write('README.md', edited('README.md'))],
    },
  ];
}

/** What an earlier demo left is the user's now. */
function freeFolder(ownFolder: string, listing: Result | undefined): string {
  if (!listing || listing.failed) return ownFolder;
  let take = 2;
  while (listing.output.includes(`take-${take}`)) take++;
  return `${ownFolder}/take-${take}`;
}

function closing(results: readonly Result[]): Scene {
  const someFailed = results.some(({ name, failed }) => failed && (name === 'write_file' || name === 'edit_file'));
  const outcome = someFailed ? 'Some changes could not be staged; the steps above say why.' : 'The changes are staged.';
  return { text: `${outcome} **Nothing on your disk has changed yet.**\n\n${howToReview}`, calls: [] };
}
