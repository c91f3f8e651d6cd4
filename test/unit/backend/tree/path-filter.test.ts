import assert from 'node:assert/strict';
import fc from 'fast-check';
import { pathFilter, replacePaths } from '../../../../src/extension/modules/chat/backend/tree/layout';

describe('paths in text', () => {
  const names = new Map([['/t/(a)/t', '/real/$&']]);

  it('gives the same text however the stream is cut', () => {
    const pieces = fc.array(fc.constantFrom('/t/(a)/t', '/t/(a)', '/t', '/', 'x', '\n'));
    fc.assert(
      fc.property(pieces, fc.integer({ min: 1, max: 12 }), (parts, size) => {
        const text = parts.join('');
        const filter = pathFilter(names);
        let output = '';
        for (let at = 0; at < text.length; at += size) output += filter.push(text.slice(at, at + size));
        assert.equal(output + filter.end(), text.split('/t/(a)/t').join('/real/$&'));
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  it('holds back only what may start a path', () => {
    assert.equal(pathFilter(names).push('at /t/('), 'at ');
    assert.equal(pathFilter(new Map()).push('a prompt: /'), 'a prompt: /');
  });

  it('replaces a path in a command only where it is whole', () => {
    const replaced = replacePaths('cd /app; ls "/app/src" /apple /srv/app ./app', new Map([['/app', '/tree']]));
    assert.equal(replaced, 'cd /tree; ls "/tree/src" /apple /srv/app ./app');
  });
});
