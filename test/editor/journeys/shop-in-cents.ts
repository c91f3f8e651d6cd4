/* A shop, and an agent's change to 30 of its files, which moves its prices from euros to cents. */
import type { Step } from '../../support/model-server';
import { edit, move, read, write } from '../../support/workspace';

const names =
  `apples bagels basil beans bread butter cheese cocoa coffee dates eggs figs flour honey jam lemons milk oats
  olives pasta rice salt tea`.split(/\s+/);
const centsOf = (name: string) => 150 + 20 * names.indexOf(name);
const product = (name: string) => `src/products/${name}.ts`;

/** The one file in which the agent leaves a price in euros, which the check finds. */
export const culprit = product('honey');

const lockfile = (version: string) => {
  const packages = names.map((name) => [`node_modules/${name}-data`, { version }]);
  return `${JSON.stringify({ lockfileVersion: 3, packages: Object.fromEntries(packages) }, undefined, 2)}\n`;
};

export const shop = {
  '.github/workflows/ci.yml':
    'on: push\njobs:\n  check:\n    runs-on: ubuntu-latest\n    steps:\n      - run: npm ci\n',
  'assets/coin.svg':
    '<svg xmlns="http://www.w3.org/2000/svg" width="96" height="96">\n<circle cx="48" cy="48" r="40" fill="gold"/>\n</svg>\n',
  'check.js': `const fs = require('fs');
for (const name of fs.readdirSync('src/products'))
  if (/cents: \\d+\\./.test(fs.readFileSync('src/products/' + name, 'utf8'))) throw new Error('Cents are whole numbers.');
`,
  'notes.txt': 'Order more tea.\n',
  'package-lock.json': lockfile('1.0.0'),
  'src/cart.ts': `import type { Item } from './item';

/** What the customer pays. */
export function total(items: Item[]): number {
  let sum = 0;
  for (const item of items) {
    sum += item.price * item.quantity;
  }
  return sum;
}
`,
  'src/format.ts': `/** A price as the customer reads it. */
export function format(amount: number): string {
  const style = { style: 'currency', currency: 'EUR' } as const;
  return amount.toLocaleString('en', style);
}
`,
  'src/labels.ts': `export const labels = { ${names.map((name) => `${name}: 'Fresh ${name}'`).join(', ')}, unit: 'euros' };\n`,
  ...Object.fromEntries(
    names.map((name) => [
      product(name),
      `export default {\n  name: '${name}',\n  price: ${centsOf(name) / 100},\n};\n`,
    ]),
  ),
};

const change = (path: string, from: string, to: string) => [read(path), edit(path, from, to)];

export const firstTurn: Step[] = [
  {
    text: 'Starting with the code that adds and prints prices.',
    calls: [
      ...change('.github/workflows/ci.yml', 'npm ci', 'npm ci && node check.js'),
      ...change('assets/coin.svg', 'gold', 'peru'),
      read('package-lock.json'),
      write('package-lock.json', lockfile('2.0.0')),
      ...change('src/cart.ts', 'item.price * item.quantity', 'item.cents'),
      ...change('src/labels.ts', "'euros'", "'cents'"),
      move('src/format.ts', 'src/money/format.ts'),
      ...change('src/money/format.ts', 'amount.toLocale', '(amount / 10).toLocale'),
      write('src/money/tax.ts', 'export function tax(cents: number): number {\n  return cents * 0.2;\n}\n'),
    ],
  },
  {
    text: 'Now the products.',
    calls: names.flatMap((name) => {
      const euros = centsOf(name) / 100;
      return change(product(name), `price: ${euros}`, `cents: ${product(name) === culprit ? euros : centsOf(name)}`);
    }),
  },
  { text: 'Prices are now whole cents, so totals no longer drift.' },
];

/** It changes three files, and answers out of order and in several styles. */
export const secondTurn: Step[] = [
  {
    text: 'Three of these need a change.',
    calls: [
      ...change('src/cart.ts', 'item.cents', 'item.cents * item.quantity'),
      ...change('src/money/format.ts', '/ 10)', '/ 100)'),
      ...change('src/money/tax.ts', 'cents * 0.2', 'Math.round(cents * 0.2)'),
    ],
  },
  {
    text: [
      'Thanks for the review!',
      '**Comment 2:** The quantity counts again.',
      '### Comment 3\nIt divides by 100 now.',
      '- Comment 4 (`src/money/tax.ts:2`): Rounded to the nearest cent.',
      'Re comment 5: They cost 1.50 before too.',
      'Comment 1: Version 2 has its data in cents.',
    ].join('\n\n'),
  },
];
