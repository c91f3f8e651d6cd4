import fs from 'node:fs/promises';
import path from 'node:path';
import { GreenroomError, messageOf } from '../../model/errors';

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
export const sampleFiles = {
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
