import assert from 'node:assert/strict';
import { rulesAllow, rulesFor } from '../../../../../src/extension/modules/chat/backend/agents/commands/allow-rules';

const ruleAllows = (rule: string, line: string) => rulesAllow([rule], line);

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

  const rules = ['npm test *', 'tail *', 'make'];
  for (const line of [
    'cd web && npm test',
    "cd 'my app' && cd src && make",
    'npm test 2>&1 | tail -n 20',
    'cd web && make|tail',
  ]) {
    it(`understands ${line}`, () => assert.ok(rulesAllow(rules, line)));
  }
  for (const line of [
    'cd .. && make',
    'cd /etc && make',
    'cd ~ && make',
    'cd - && make',
    'cd $X && make',
    'cd a; make',
    'cd a && rm b',
    'make | sh',
    'make || tail',
    'make |& tail',
    "npm test 'a | tail 'b",
  ]) {
    it(`does not stretch to ${line}`, () => assert.equal(rulesAllow(rules, line), false));
  }

  it('is offered for the start of a command, unless that could do anything', () => {
    const offers = {
      'npm install left-pad': ['npm install *'],
      'cd web && npm run build -- --watch | tail -5': ['npm run build *', 'tail *'],
      'python -m pip install x': ['python -m pip *'],
      'curl https://example.invalid': ['curl *'],
      'node script.js': [],
      'bash install': [],
      'A=1 make': [],
      'Remove-Item dist': [],
      'DEL a.txt': [],
      'npx.cmd tool': [],
      'npm install && rm -r x': [],
    };
    assert.deepEqual(Object.keys(offers).map(rulesFor), Object.values(offers));
  });

  it('that is only a star allows nothing', () => {
    assert.deepEqual([ruleAllows('*', 'ls'), ruleAllows(' *', 'ls')], [false, false]);
  });
});
