import { sampleFiles } from './sample-project';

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
export function edited(path: SampleEdit['path']): string {
  return [...cartEdits, readmeEdit]
    .filter((edit) => edit.path === path)
    .reduce<string>((text, edit) => text.replace(edit.old_text, edit.new_text), sampleFiles[path]);
}
