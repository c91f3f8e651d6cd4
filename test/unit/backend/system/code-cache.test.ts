import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { makeFolder, writeTree } from '../../../support/folders';

const source = path.join(__dirname, '../../../../src/extension/modules/chat/backend/system/code-cache.ts');

/** Prints what the bundle exports, and for each script whether V8 took its cache. */
const starter = `
  const vm = require('node:vm');
  const taken = [];
  vm.Script = class extends vm.Script {
    constructor(code, options) {
      super(code, options);
      taken.push(this.cachedDataRejected === false);
    }
  };
  const { word } = require('./loader.js').loadBundle(require('node:path').join(__dirname, 'main.js'));
  console.log(JSON.stringify({ word, taken }));`;

describe('a bundle that is loaded with its compiled code', () => {
  let folder: string;
  let loader: string;
  const start = () => JSON.parse(execFileSync(process.execPath, [path.join(folder, 'start.js')], { encoding: 'utf8' }));
  const caches = () =>
    fs.readdirSync(path.join(folder, 'code-cache')).map((name) => path.join(folder, 'code-cache', name));

  before(() => {
    loader = buildSync({ entryPoints: [source], bundle: true, platform: 'node', write: false }).outputFiles[0]!.text;
  });

  beforeEach(() => {
    folder = makeFolder({
      'loader.js': loader,
      'start.js': starter,
      'main.js': `exports.word = require('./lazy-part.js').word() + require('node:path').extname('a.é');`,
      'lazy-part.js': `module.exports = { word: () => 'one' };`,
    });
  });

  it('is compiled by its first start, with the bundles beside it, and not by the next', () => {
    assert.deepEqual(start(), { word: 'one.é', taken: [false, false] });
    assert.deepEqual(start(), { word: 'one.é', taken: [true, true] });
  });

  it('runs its new code after an update that keeps its length', () => {
    start();
    writeTree(folder, { 'lazy-part.js': `module.exports = { word: () => 'two' };` });
    assert.deepEqual(start(), { word: 'two.é', taken: [true, false] });
  });

  it('replaces a cache that is damaged or cut short', () => {
    start();
    const [damaged, cut] = caches() as [string, string];
    fs.writeFileSync(damaged, fs.readFileSync(damaged).fill(0xff, 100, 140));
    fs.truncateSync(cut, 3);
    assert.deepEqual(start(), { word: 'one.é', taken: [false, false] });
    assert.deepEqual(start().taken, [true, true]);
  });

  it('runs where no cache can be written', () => {
    writeTree(folder, { 'code-cache': 'a file in its way' });
    assert.deepEqual(start(), { word: 'one.é', taken: [false, false] });
  });
});
