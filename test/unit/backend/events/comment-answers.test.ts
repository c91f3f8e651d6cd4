import assert from 'node:assert/strict';
import { answersIn } from '../../../../src/extension/modules/chat/backend/events/comment-answers';

const asked = [
  { id: 4, where: 'src/cart.ts:12' },
  { id: 5, where: 'src/cart.ts:30-32' },
  { id: 6, where: 'README.md' },
];
const all = { 4: 'Renamed it.', 5: 'Kept, as it is used.', 6: 'Added.' };
const answers = (reply: string, isLast = true) => Object.fromEntries(answersIn(reply, asked, isLast));

describe("an agent's answers to comments", () => {
  const [a, b, c] = Object.values(all);
  const replies = {
    'as asked': `Done.\n\nComment 4: ${a}\n\nComment 5: ${b}\n\nComment 6: ${c}`,
    'out of order': `Comment 6: ${c}\nComment 4: ${a}\nComment 5: ${b}`,
    'with bold labels': `**Comment 4:** ${a}\n**Comment 5**: ${b}\n- **comment #6** — ${c}`,
    'under headings': `### Comment 4\n${a}\n\n---\n\n## Comment 5, on src/cart.ts:30-32\n${b}\n\n**Comment 6**\n${c}`,
    'with their places': `Comment 4 (\`src/cart.ts:12\`): ${a}\n**Comment 5, on src/cart.ts:30-32:** ${b}\nRe comment 6: ${c}`,
    'in one paragraph': `All done. Comment 4: ${a} Comment 5: ${b} Comment 6: ${c}`,
    'in one paragraph of numbers': `Here: (4) ${a} (5) ${b} (6) ${c}`,
    renumbered: `Comment 1: ${a}\nComment 2: ${b}\nComment 3: ${c}`,
    'in a list of its own': `1. **Comment 4**: ${a}\n2. **Comment 5**: ${b}\n3. **Comment 6**: ${c}`,
    'in a plain list': `I did this:\n1. ${a}\n2. ${b}\n3. ${c}`,
    'by bare numbers': `#5: ${b}\n[4] ${a}\n**6.** ${c}`,
    'in a table': `| Comment | Answer |\n|---|---|\n| 4 | ${a} |\n| 5 | ${b} |\n| 6 | ${c} |`,
    'with Windows line endings': `Comment 4: ${a}\r\n\r\nComment 5: ${b}\r\n\r\nComment 6: ${c}\r\n`,
  };
  for (const [how, reply] of Object.entries(replies))
    it(`are found ${how}`, () => assert.deepEqual(answers(reply), all));

  it('are matched by their places when the order is its own', () => {
    const parts = ['README.md has it now.', '`cart.ts:30` is kept.', 'In src/cart.ts:12, renamed.'];
    const expected = { 6: parts[0], 5: parts[1], 4: parts[2] };

    assert.deepEqual(answers(parts.map((part, index) => `${index + 1}. ${part}`).join('\n')), expected);
    assert.deepEqual(answers(parts.map((part) => `- ${part}`).join('\n')), expected);
    assert.deepEqual(answers(parts.join('\n\n')), expected);
  });

  it('can be one for several comments, and can be missing', () => {
    assert.deepEqual(answers('Comments 4 and 6: Fixed.'), { 4: 'Fixed.', 6: 'Fixed.' });
    assert.deepEqual(answers('Comments 4-5: Fixed.\nComment 1 was done before.'), { 4: 'Fixed.', 5: 'Fixed.' });
    assert.deepEqual(answers('Comment 5 is mistaken.'), { 5: 'Comment 5 is mistaken.' });
  });

  it('keep their code, their own lists, and what they say of another comment', () => {
    const first = 'As for the test in comment 6, see:\n```\n# Comment 5: no\n```\n1. one\n2. two';

    assert.deepEqual(answers(`Comment 4: ${first}\nComment 5: 2 of them.`), { 4: first, 5: '2 of them.' });
  });

  it('are not made up from a plan, or from a list about something else', () => {
    assert.deepEqual(answers('1. Read\n2. Edit\n3. Test', false), {});
    assert.deepEqual(answers('1. Edited the files\n2. Ran the tests'), {});
    assert.deepEqual(answers('All of them are fixed.'), {});
  });

  it('are cut to a length that a thread can show, whatever the reply holds', () => {
    for (const filler of ['x', '* ', '1, ', '\n', 'comment ', '. '])
      assert.ok(answers(`Comment 4: a${filler.repeat(20_000)}`)[4]!.length <= 4001);
  });
});
