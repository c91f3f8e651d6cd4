import assert from 'node:assert/strict';
import {
  HeadAndTail,
  OutputDecoder,
  renderOutput,
} from '../../../../../src/extension/modules/chat/backend/agents/commands/output';

describe("a command's output", () => {
  const shown: Record<string, [printed: string, shown: string]> = {
    'a progress line': ['10%\r50%\r100%\ndone\r\n', '100%\ndone\n'],
    'a shorter text over a longer one': ['loading\rok\n', 'okading\n'],
    'an erased line': ['loading\r\x1b[Kok\x1b[2K\x1b[1Gdone', 'done'],
    'a spinner': ['wait |\b/\b-', 'wait -'],
    'bars that are drawn again': ['a 1\nb 1\n\x1b[2Aa 2\nb 2\n', 'a 2\nb 2\n'],
    'colours, a title and a link': [
      '\x1b[1;31mred\x1b[0m \x1b]0;title\x07\x1b]8;;file:///a\x1b\\a\x1b]8;;\x1b\\\x1b(B',
      'red a',
    ],
  };
  for (const [what, [printed, expected]] of Object.entries(shown)) {
    it(`shows ${what} as a terminal would, wherever the stream is cut`, () => {
      assert.equal(renderOutput(printed), expected);
      const output = new HeadAndTail(1000);
      for (const character of printed) output.add(character);
      assert.equal(output.text(), expected);
    });
  }

  it('keeps every line of a long one, and a line of any length', () => {
    const long = `${'line\n'.repeat(1000)}${'x'.repeat(200_000)}\nend`;
    assert.equal(renderOutput(long), long);
  });

  it("is read as UTF-8 where it is that, even in pieces, and else in the project's encoding", () => {
    const bytes = Buffer.concat([Buffer.from('€ 日本\n'), Buffer.from('93fa967b0a', 'hex'), Buffer.from('é')]);
    const decoder = new OutputDecoder('shift_jis');
    assert.equal([...bytes].map((byte) => decoder.write(Buffer.of(byte))).join('') + decoder.end(), '€ 日本\n日本\né');
    assert.equal(new OutputDecoder('shift_jis').write(bytes), '€ 日本\n日本\né');
  });
});
