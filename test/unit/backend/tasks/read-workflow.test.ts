import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import schema from '../../../../media/workflow.schema.json';
import { workflowJsonSchema, workflowTasks } from '../../../../src/extension/modules/chat/backend/tasks/workflow';
import { readWorkflow } from '../../../../src/extension/modules/chat/backend/tasks/workflow-file';
import { hasCode } from '../../../../src/shared/errors';

const tasksIn = (text: string, goal = 'G', file = 'w.yaml') => workflowTasks(readWorkflow('w', file, text), goal);

/** A phase `a` on lines 2 and 3, followed by more of its keys. */
const phase = (...keys: string[]) =>
  `phases:\n  - name: a\n    prompt: Do it\n${keys.map((key) => `    ${key}\n`).join('')}`;
const prompt = (text: string) => `phases:\n  - name: a\n    prompt: ${text}\n`;
/** One phase a line, from line 2. */
const phases = (...each: string[]) => `phases:\n${each.map((keys) => `  - { prompt: p, name: ${keys} }\n`).join('')}`;
/** A phase whose keys are one a line, from line 4. */
const json = (...keys: string[]) => `{\n\t"phases": [\n\t\t{\n${keys.join(',\n')}\n}]}`;

const example = () =>
  /```yaml\n(.*?)```/s.exec(
    fs.readFileSync(path.join(__dirname, '../../../../docs/reference/workflows.md'), 'utf8'),
  )![1]!;

describe('A workflow file', () => {
  it('gives each phase a task, with defaults for what it leaves out', () => {
    assert.deepEqual(JSON.parse(JSON.stringify(tasksIn(prompt('Do {{goal}}')))), [
      {
        number: 1,
        goal: 'Do G',
        role: 'worker',
        phase: 'a',
        dependsOn: [],
        approver: 'person',
        checks: { files: [], retries: 1 },
      },
    ]);
  });

  it('carries every key over to the task', () => {
    const keys = ['role: prüfer', 'retries: 0', 'deliverables: ["*.md"]', 'verify: fails', 'gate: reviewer'];
    keys.push('agent: claude', 'review_agent: codex');
    assert.deepEqual(tasksIn(phase(...keys, 'scope: Only {{goal}}', 'evidence: Show {{ goal }}'))[0], {
      number: 1,
      goal: "Do it\n\nThe workflow's goal: G",
      role: 'prüfer',
      phase: 'a',
      agent: 'claude',
      reviewAgent: 'codex',
      scope: 'Only G',
      evidence: 'Show G',
      dependsOn: [],
      approver: 'reviewer',
      checks: { files: ['*.md'], verify: 'fails', retries: 0 },
    });
  });

  it('keeps the goal as text, and an escaped variable as it is', () => {
    const goal = '{{goal}} $& \\{{x}}\nphases: []';
    assert.equal(tasksIn(prompt('Do {{goal}}, not \\{{name}}'), goal)[0]!.goal, `Do ${goal}, not {{name}}`);
  });

  it('makes a phase depend on the one before it unless it says otherwise', () => {
    const tasks = tasksIn(phases('a', 'b', 'c, depends_on: []', 'd, depends_on: [b, c, b]'));
    assert.deepEqual(
      tasks.map(({ dependsOn }) => dependsOn),
      [[], [1], [], [2, 3]],
    );
  });

  it('numbers each task after those that it depends on, however the phases are listed', () => {
    const needs = { a: [], b: ['a'], c: ['a'], d: ['b', 'c'], e: [], constructor: ['d', 'e'] };
    fc.assert(
      fc.property(fc.shuffledSubarray(Object.entries(needs), { minLength: 6 }), (listed) => {
        const tasks = tasksIn(phases(...listed.map(([name, on]) => `${name}, depends_on: [${on}]`)));
        const named = tasks.map(({ phase, dependsOn }) => [phase, dependsOn.map((each) => tasks[each - 1]!.phase)]);
        assert.deepEqual(Object.fromEntries(named), needs);
        assert.ok(tasks.every(({ number, dependsOn }) => dependsOn.every((each) => each < number)));
      }),
      { seed: 1, numRuns: 40 },
    );
  });

  it('may be JSON with comments, and may reuse a value through an alias', () => {
    const expected = tasksIn(phase());
    assert.deepEqual(tasksIn(json('"name": "a" /* first */', '"prompt": "Do it",'), 'G', 'w.JSON'), expected);
    assert.deepEqual(tasksIn(`description: &it Do it\n${prompt('*it')}`), expected);
  });

  it('is read as the manual says of its example', () => {
    assert.deepEqual(
      tasksIn(example()).map(({ phase, dependsOn, approver }) => [phase, dependsOn, approver]),
      [
        ['build', [], 'person'],
        ['tests', [1], 'reviewer'],
        ['docs', [1], 'reviewer'],
        ['check', [2, 3], 'person'],
      ],
    );
  });

  it('has the JSON schema that scripts/config-schema.mjs would write now', () => {
    assert.deepEqual(schema, JSON.parse(JSON.stringify(workflowJsonSchema())));
  });
});

describe('A mistake in a workflow file', () => {
  const bomb = Array.from({ length: 9 }, (_, n) => `k${n + 1}: &k${n + 1} [${`*k${n}, `.repeat(9)}]\n`).join('');
  const cases: Record<string, [string, string, number, RegExp][]> = {
    yaml: [
      ['an empty file', '# nothing\n', 1, /the file must be an object with a list of phases/],
      ['no phases', 'description: d\nphases: []', 2, /phases must list at least one/],
      ['too many phases', phases(...Array.from({ length: 51 }, (_, n) => `p${n}`)), 1, /at most 50 phases/],
      ['a phase that is only a word', 'phases:\n  - plan', 2, /item 1 of phases must be a phase/],
      ['a missing prompt', `${phase()}  - name: b`, 4, /prompt is missing/],
      ['a blank prompt', prompt('" "'), 3, /prompt must not be blank/],
      ['a misspelt key', phase('dependsOn: []'), 4, /no key "dependsOn"\. The nearest is depends_on/],
      ['a misspelt required key', 'phases:\n  - name: a\n    promt: p', 3, /The nearest is prompt/],
      ['an unknown key', `${phase()}title: 1`, 4, /no key "title"\. The keys are description, phases/],
      ['a key with an escape sequence', phase('"\\e[2J": 1'), 4, /no key "\?\[2J"/],
      ['a repeated key', phase('prompt: again'), 4, /"prompt" is given twice/],
      ['a role with a space', phase('role: test writer'), 4, /role must be one word/],
      ['negative retries', phase('retries: -1'), 4, /retries must be a whole number from 0 to 10/],
      ['an unknown gate', phase('gate: none'), 4, /gate must be person or reviewer/],
      ['a command for verify', phase('verify: npm test'), 4, /verify must be passes or fails/],
      ['one dependency without a list', phase('depends_on: a'), 4, /depends_on must be a list/],
      ['a repeated name', phases('a', 'b', 'a'), 4, /two phases are called a/],
      ['an unknown dependency', phases('review', 'b, depends_on: [\n      reveiw]'), 4, /no phase "reveiw".* review/],
      ['a phase that depends on itself', phase('depends_on: [a]'), 4, /cycle: a → a\.$/],
      ['a cycle', phases('x, depends_on: [b]', 'a, depends_on: [b]', 'b, depends_on: [a]'), 3, /cycle: a → b → a\.$/],
      [
        'a cycle by default',
        phases('a, depends_on: [b]', 'b'),
        2,
        /Without a depends_on, b depends on the phase before/,
      ],
      ['an unknown variable', prompt('|\n      {{goal}}\n\n      {{gaol}}'), 6, /no variable "gaol".*\{\{goal\}\}/],
      ['an unknown variable in the scope', phase('scope: Only {{file}}'), 4, /no variable "file"/],
      ['a variable without quotes', prompt('{{goal}}'), 3, /needs quotes/],
      ['a variable at the start of a text', prompt('{{goal}} now'), 3, /needs quotes/],
      ['a colon in a text', prompt('Fix: it'), 3, /needs quotes/],
      ['a glob without quotes', phase('deliverables:', '  - *.md'), 5, /needs quotes/],
      ['too wild a glob', phase('deliverables:', '  - a', '  - a*b*c*d*e*f*g'), 6, /too many wildcards/],
      ['a glob outside the workspace', phase('deliverables: [../a]'), 4, /can match no file/],
      ['a glob with backslashes', phase('deliverables: [docs\\*.md]'), 4, /with \/ between folders/],
      ['a folder for a glob', phase('deliverables: [docs/]'), 4, /Add \*\*/],
      ['a variable in a glob', phase('deliverables: ["{{goal}}.md"]'), 4, /has a variable/],
      ['a tab', 'phases:\n\t- name: a', 2, /this is not YAML \(Tabs/],
      ['a second document', `${phase()}---\nphases: []`, 4, /a second document/],
      ['an alias bomb', `k0: &k0 [a, a]\n${bomb}`, 10, /aliases repeat too much/],
      ['hundreds of aliases', `a: &a 1\nb: [${'*a,'.repeat(500)}]`, 2, /aliases repeat too much/],
      ['a huge list', phase(`depends_on: [${'1,'.repeat(1001)}]`), 4, /over 1000 items/],
      ['a merge key', '%YAML 1.1\n---\n<<: 1', 3, /no key "<<"/],
      ['a list that holds itself', 'phases: &all [*all]', 1, /item 1 of phases must be a phase/],
      ['deep brackets', `\nphases: ${'['.repeat(5000)}${']'.repeat(5000)}`, 2, /nested too deeply/],
    ],
    json: [
      ['an empty file', '', 1, /the file must be an object/],
      ['a missing comma', json('"name": "a"\n"prompt": "p"'), 5, /this is not JSON \(comma expected/],
      ['a repeated key', json('"name": "a"', '"name": "b"'), 5, /"name" is given twice/],
      ['a misspelt key', json('"name": "a"', '"prompt": "p"', '"retry": 1'), 6, /The nearest is retries/],
      ['a missing prompt', json('"name": "a"'), 3, /prompt is missing/],
      ['an unknown variable', json('"name": "a"', '"prompt": "{{input}}"'), 5, /no variable "input"/],
      ['a cycle', json('"name": "a"', '"prompt": "p"', '"depends_on": ["a"]'), 6, /cycle: a → a/],
      ['deep brackets', '['.repeat(50_000), 1, /nested too deeply/],
    ],
  };
  for (const [format, mistakes] of Object.entries(cases)) {
    for (const [what, text, line, problem] of mistakes) {
      it(`is named with its line: ${what}, in ${format}`, () => {
        for (const ending of ['\n', '\r\n']) {
          const read = () => readWorkflow('w', `w.${format}`, text.replaceAll('\n', ending));
          assert.throws(read, {
            code: 'misconfigured',
            message: new RegExp(`^Can't use w\\.${format}, line ${line}: .*${problem.source}`),
          });
        }
      });
    }
  }

  it('is not looked for in a huge file', () => {
    assert.throws(() => tasksIn('#'.repeat(100_001)), /w\.yaml: it is over 100000 characters/);
  });

  it('is named with a line wherever the example is damaged', () => {
    const text = example();
    const damage = fc.string({ unit: fc.constantFrom(...'[]{}:,*&!|>"#?-\n\t <a1'), maxLength: 4 });
    fc.assert(
      fc.property(fc.nat(text.length), fc.nat(20), damage, (at, lost, typed) => {
        try {
          tasksIn(text.slice(0, at) + typed + text.slice(at + lost));
        } catch (error) {
          if (!hasCode(error, 'misconfigured')) throw error;
          assert.match(error.message, /^Can't use w\.yaml, line \d+: /);
        }
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});
