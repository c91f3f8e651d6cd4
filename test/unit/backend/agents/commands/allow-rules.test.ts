import assert from 'node:assert/strict';
import { ruleAllows } from '../../../../../src/extension/modules/chat/backend/agents/commands/allow-rules';

describe('an allow rule', () => {
  it('without a star allows that command line alone', () => {
    assert.deepEqual(
      ['npm test', ' npm test ', 'npm test x', 'npm'].map((line) => ruleAllows('npm test', line)),
      [true, true, false, false],
    );
  });

  for (const line of ['npm test', 'npm test -- --grep "the cart" src/a.ts', "npm test  --reporter='dot'"]) {
    it(`with a star allows ${line}`, () => assert.ok(ruleAllows('npm test *', line)));
  }

  const tails = [
    'ing',
    '; b',
    ' && b',
    ' || b',
    ' | b',
    ' & b',
    ' $(b)',
    ' `b`',
    ' "$(b)"',
    ' $B',
    ' > b',
    ' <(b)',
    '\nb',
    '\rb',
    ' \\\nb',
    ' %B%',
    ' ^& b',
    " '&b'",
    ' *',
    ' "a',
  ];
  for (const tail of tails) {
    it(`with a star is not fooled by ${JSON.stringify(tail)}`, () =>
      assert.equal(ruleAllows('npm test *', `npm test${tail}`), false));
  }

  it('that is only a star allows nothing', () => {
    assert.deepEqual([ruleAllows('*', 'ls'), ruleAllows(' *', 'ls')], [false, false]);
  });
});
