/* The demo: a scripted model that needs no key, and the sample project that it changes through the real tools. */
import fs from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { GreenroomError, messageOf } from '../../../../../shared/errors';
import type { Message, ModelChoice, ResponsePart, ToolCall } from '../events/messages';
import { childOf } from '../vfs/paths';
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

const readme = `# Corner Shop

The cart of a very small shop, and a place to try Greenroom.

## Use

\`\`\`ts
const items = [{ name: 'Espresso beans', price: 12.5, quantity: 2 }];
total(items);
\`\`\`

Prices are in euros, before tax.
`;

const cart = `import { round } from './money';

export interface Item {
  name: string;
  price: number;
  quantity: number;
}

export function subtotal(items: Item[]): number {
  let sum = 0;
  for (const item of items) {
    sum += item.price;
  }
  return round(sum);
}

// TODO: remove once the new checkout ships
export function legacyTotal(items: Item[]): number {
  return subtotal(items) * 1.2;
}

/** How many lines the cart has. */
export function count(items: Item[]): number {
  return items.length;
}

/** What the customer pays, tax included. */
export function total(items: Item[]): number {
  const tax = subtotal(items) * 0.2;
  return subtotal(items) + tax;
}
`;

const money = `/** Rounds to whole cents. */
export function round(amount: number): number {
  return Math.round(amount * 100) / 100;
}

export function format(amount: number): string {
  return amount.toLocaleString('en', { style: 'currency', currency: 'EUR' });
}
`;

const tsconfig = `{
  "compilerOptions": {
    "target": "es2022",
    "module": "preserve",
    "strict": true,
    "noEmit": true
  },
  "include": ["src"]
}
`;

/** The sample project's text, by path. */
const sampleFiles = {
  'README.md': readme,
  'src/cart.ts': cart,
  'src/money.ts': money,
  'tsconfig.json': tsconfig,
} as const;

/** Writes the sample project into `folder`, creating it if need be. A file that is already there is never replaced. */
export async function writeSampleProject(folder: string): Promise<void> {
  try {
    await fs.mkdir(path.join(folder, 'src'), { recursive: true });
    for (const [name, text] of Object.entries(sampleFiles)) {
      await fs.writeFile(path.join(folder, name), text, { flag: 'wx' });
    }
  } catch (error) {
    const message = `Can't write the sample project to ${folder}: ${messageOf(error)}. Choose an empty folder.`;
    throw new GreenroomError('io', message, { cause: error });
  }
}

/** A replacement in one of the sample's files, as `edit_file` takes it. */
export type SampleEdit = Readonly<{ path: keyof typeof sampleFiles; old_text: string; new_text: string }>;

/** Three hunks, none of which needs another, so that any can be rejected. */
export const cartEdits: readonly SampleEdit[] = [
  { path: 'src/cart.ts', old_text: 'sum += item.price;', new_text: 'sum += item.price * item.quantity;' },
  {
    path: 'src/cart.ts',
    old_text: `// TODO: remove once the new checkout ships
export function legacyTotal(items: Item[]): number {
  return subtotal(items) * 1.2;
}

`,
    new_text: '',
  },
  {
    path: 'src/cart.ts',
    old_text: `export function total(items: Item[]): number {
  const tax = subtotal(items) * 0.2;
  return subtotal(items) + tax;`,
    new_text: `export function total(items: Item[], rate = 0.2): number {
  if (rate < 0) throw new RangeError('The tax rate is negative.');
  return round(subtotal(items) * (1 + rate));`,
  },
];

/** Brings the README's example up to date. */
export const readmeEdit: SampleEdit = {
  path: 'README.md',
  old_text: 'total(items);',
  new_text: "total(items, taxRate('DE')); // 29.75",
};

/** The one new file, as `write_file` takes it. */
export const taxFile = {
  path: 'src/tax.ts',
  content: `const rates = { DE: 0.19, FR: 0.2, NL: 0.21 };

export type Country = keyof typeof rates;

/** The standard rate of VAT in a country that the shop ships to. */
export function taxRate(country: Country): number {
  return rates[country];
}
`,
} as const;

/** One of the sample's files with the edits made. */
function edited(path: SampleEdit['path']): string {
  return [...cartEdits, readmeEdit]
    .filter((edit) => edit.path === path)
    .reduce<string>((text, edit) => text.replace(edit.old_text, edit.new_text), sampleFiles[path]);
}

/** What the demo is asked. */
export const demoPrompt = 'Fix the cart totals and make the tax rate configurable';

/** What the script says and does in one step. */
interface Scene {
  readonly text: string;
  readonly calls: readonly Pick<ToolCall, 'name' | 'input'>[];
}

type ToolMessage = Extract<Message, { role: 'tool' }>;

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
function nextScene(messages: readonly Message[], root: string): Scene {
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

/** Tells whether the opening scene read the untouched sample. */
function isSample(results: readonly ToolMessage[]): boolean {
  const listing = results[readFiles.length];
  if (!listing || results.some(({ failed }) => failed) || listing.output.includes('tax.ts')) return false;
  return readFiles.every((path, index) =>
    sampleFiles[path].split('\n').every((line) => results[index]?.output.includes(line)),
  );
}

/** The scenes for any other project, which build the cart in a folder of their own. */
function elsewhere(ownFolder: string, listing: ToolMessage | undefined): Scene[] {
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
  return { text: `${outcome} **Nothing on your disk has changed yet.**\n\n${howToReview}`, calls: [] };
}
