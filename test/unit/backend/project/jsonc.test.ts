import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parse, type ParseError } from 'jsonc-parser';
import { editJson } from '../../../../src/extension/modules/chat/backend/project/jsonc';

describe('editJson', () => {
  const cases: [name: string, before: string, key: string, value: unknown, after: string][] = [
    ['replaces only the value', '{ "a" :1 /* c */ }', 'a', [1, 2], '{ "a" :[1, 2] /* c */ }'],
    ['leaves a comment on its line', '{\n\t"a": 1 // c\n}', 'b', 2, '{\n\t"a": 1, // c\n\t"b": 2\n}'],
    ['follows trailing commas', '{\n "a": 1,\n}', 'b', 2, '{\n "a": 1,\n "b": 2,\n}'],
    ['keeps one line as one', '{ "a": 1 }', 'b', 2, '{ "a": 1, "b": 2 }'],
    ['opens an empty object', '{\n    "a": {}\n}', 'a.b', 2, '{\n    "a": {\n        "b": 2\n    }\n}'],
    ['starts after a comment', '// c', 'a.b', 2, '// c\n{\n  "a": {\n    "b": 2\n  }\n}\n'],
    ['removes a line and the comma before it', '{\n "a": 1, // c\n "b": 2\n}', 'b', undefined, '{\n "a": 1 // c\n}'],
    ['keeps the comment of a removed key', '{\n "a": 1, // c\n "b": 2\n}', 'a', undefined, '{\n // c\n "b": 2\n}'],
    ['removes nothing that is absent', '{}', 'a.b', undefined, '{}'],
  ];
  for (const [name, before, key, value, after] of cases) {
    it(name, () => assert.equal(editJson(before, key.split('.'), value), after));
  }

  it('changes one key and keeps the comments around it, however the text is laid out', () => {
    const gaps = fc.infiniteStream(fc.constantFrom('', ' ', '\n', '\n\t', ' // c, }\n', '/* c, \n " */', '/* c */'));
    const name = fc.constantFrom('a', 'b', 'c');
    const edits = fc.array(fc.tuple(name, fc.option(fc.constantFrom<unknown>(1, '// x', [1]), { nil: undefined })));
    const comments = (text: string) => text.match(/\/[/*] c/g);
    fc.assert(
      fc.property(fc.uniqueArray(name), fc.boolean(), gaps, edits, (names, trailing, gap, changes) => {
        const members = names.flatMap((each) => [`"${each}": 0`, ',']).slice(0, trailing ? undefined : -1);
        const original = ['{', ...members, '}'].map((token) => token + gap.next().value).join('');
        const expected = new Map<string, unknown>(names.map((each) => [each, 0]));
        let text = original;
        for (const [key, value] of changes) {
          text = editJson(text, [key], value);
          expected.set(key, value);
          const errors: ParseError[] = [];
          assert.deepEqual(
            parse(text, errors, { allowTrailingComma: true }),
            JSON.parse(JSON.stringify(Object.fromEntries(expected))),
          );
          assert.deepEqual(errors, []);
          assert.deepEqual(comments(text), comments(original));
        }
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});
