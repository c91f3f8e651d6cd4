import assert from 'node:assert/strict';
import * as z from 'zod';
import { schemaForModel } from '../../../../../src/extension/modules/chat/backend/agents/tools/arguments';
import { closeProjects, lines, Project } from '../../../../support/workspace';

describe("a tool's arguments", () => {
  afterEach(closeProjects);

  it('are refused if the tool lacks one, with the name that was meant', async () => {
    const project = await Project.open({ a: lines(200) });
    const cases: [tool: string, args: object, advice: RegExp][] = [
      [
        'run_command',
        { command: 'ls', workdir: 'src' },
        /no argument "workdir"\. Use cwd .*\nThe arguments are command, cwd,/,
      ],
      ['run_command', { command: 'ls', timeout: 5000 }, /Use timeout_seconds/],
      ['read_file', { path: 'a', start_line: 150, end_line: 160 }, /Use offset .*\n.*Use limit \(How many lines\)/],
      ['read_file', { file_path: 'a' }, /Use path/],
      ['search', { pattern: 'x', '-i': true, '-C': 2 }, /Use ignore_case.*\n.*Use context/],
      ['edit_file', { path: 'a', oldString: 'line', newString: 'x' }, /Use old_text.*\n.*Use new_text/],
      ['edit_file', { path: 'a', old_text: 'line', new_text: 'x', replaceAll: true }, /Use replace_all/],
      ['list_dir', { constructor: 1 }, /"constructor"\.\nThe arguments are path, glob\./],
      ['delegate', { tasks: [{ goal: 'Go.', dependsOn: [1] }] }, /"dependsOn" in tasks\. Use depends_on/],
    ];
    const results = await project.attempt(cases.map(([tool, args]) => ({ tool, args })));
    for (const [index, [, , advice]] of cases.entries()) {
      assert.match(results[index]!, /^Error: The arguments of \w+ are wrong/);
      assert.match(results[index]!, advice);
    }
    assert.deepEqual(await project.changes(), []);
  });

  it('are understood if a number, a truth value or a list comes as text', async () => {
    const project = await Project.open({ a: lines(4), b: '1 1 true' });
    const decision = { title: 't', choice: 'c', reasoning: 'r' };
    const [part] = await project.agent(
      { tool: 'read_file', args: { path: 'a', offset: '3', limit: '1', start_line: null } },
      { tool: 'edit_file', args: { path: 'b', old_text: '1', new_text: '2', replace_all: 'true' } },
      { tool: 'edit_file', args: { path: 'b', old_text: 'true', new_text: '[3]', replace_all: 'False' } },
      { tool: 'record_decision', args: { ...decision, alternatives: '["x", "y"]' } },
      { tool: 'record_decision', args: { ...decision, alternatives: 'x' } },
    );
    assert.match(part!, /^line 3\n\[Lines 3–3 /);
    assert.equal(await project.staged('b'), '2 2 [3]');
    assert.match(await project.refusal({ tool: 'read_file', args: { path: 'a', offset: '3-9' } }), /offset/);
  });

  it('stay in the schema when they are named like one of its keywords', () => {
    const input = z.object({ default: z.string().min(1).default('x'), minimum: z.int().min(0), $schema: z.string() });
    assert.deepEqual(schemaForModel(input), {
      type: 'object',
      properties: { default: { type: 'string' }, minimum: { type: 'integer' }, $schema: { type: 'string' } },
      required: ['minimum', '$schema'],
    });
  });
});
