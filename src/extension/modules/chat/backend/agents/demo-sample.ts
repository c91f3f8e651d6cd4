/* The sample project, and the changes that the demo makes to it. */
import fs from 'node:fs/promises';
import path from 'node:path';
import { GreenroomError, messageOf } from '../../../../../shared/errors';

const readme = `# Corner Shop

The cart of a very small shop, and a place to try Greenroom.

## Use

\`\`\`js
const items = [{ name: 'Espresso beans', price: 12.5, quantity: 2 }];
total(items);
\`\`\`

Prices are in euros, before tax.
`;

const cart = `import { round } from './money.js';

/** What the items cost before tax. Each has a name, a price and a quantity. */
export function subtotal(items) {
  let sum = 0;
  for (const item of items) {
    sum += item.price;
  }
  return round(sum);
}

// TODO: remove once the new checkout ships
export function legacyTotal(items) {
  return subtotal(items) * 1.2;
}

/** How many lines the cart has. */
export function count(items) {
  return items.length;
}

/** What the customer pays, tax included. */
export function total(items) {
  const tax = subtotal(items) * 0.2;
  return subtotal(items) + tax;
}
`;

const money = `/** Rounds to whole cents. */
export function round(amount) {
  return Math.round(amount * 100) / 100;
}

export function format(amount) {
  return amount.toLocaleString('en', { style: 'currency', currency: 'EUR' });
}
`;

const cartTest = `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { subtotal, total } from '../src/cart.js';

const items = [{ name: 'Espresso beans', price: 12.5, quantity: 2 }];

test('the subtotal counts quantities', () => assert.equal(subtotal(items), 25));
test('the total takes a tax rate', () => assert.equal(total(items, 0.19), 29.75));
`;

/** Runs the sample's tests, which need nothing but Node. They fail until the demo's edits are made. */
export const sampleCheck = 'node --test --test-reporter=spec';

const manifest = `{
  "name": "corner-shop",
  "private": true,
  "type": "module",
  "scripts": { "test": "${sampleCheck}" }
}
`;

/** The sample project's text, by path. */
export const sampleFiles = {
  'README.md': readme,
  'package.json': manifest,
  'src/cart.js': cart,
  'src/money.js': money,
  'test/cart.test.js': cartTest,
} as const;

/** Writes the sample project into `folder`, creating it if need be. A file that is already there is never replaced. */
export async function writeSampleProject(folder: string): Promise<void> {
  try {
    for (const [name, text] of Object.entries(sampleFiles)) {
      await fs.mkdir(path.dirname(path.join(folder, name)), { recursive: true });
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
  { path: 'src/cart.js', old_text: 'sum += item.price;', new_text: 'sum += item.price * item.quantity;' },
  {
    path: 'src/cart.js',
    old_text: `// TODO: remove once the new checkout ships
export function legacyTotal(items) {
  return subtotal(items) * 1.2;
}

`,
    new_text: '',
  },
  {
    path: 'src/cart.js',
    old_text: `export function total(items) {
  const tax = subtotal(items) * 0.2;
  return subtotal(items) + tax;`,
    new_text: `export function total(items, rate = 0.2) {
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
  path: 'src/tax.js',
  content: `const rates = { DE: 0.19, FR: 0.2, NL: 0.21 };

/** The standard rate of VAT in a country that the shop ships to. */
export function taxRate(country) {
  return rates[country];
}
`,
} as const;

/** One of the sample's files with the edits made. */
export function edited(path: SampleEdit['path']): string {
  return [...cartEdits, readmeEdit]
    .filter((edit) => edit.path === path)
    .reduce<string>((text, edit) => text.replace(edit.old_text, edit.new_text), sampleFiles[path]);
}
