/*
 * Generates the inline review's alias languages: a grammar for each in media/grammars, and their entries in the
 * manifest. Run it after changing the table. With --check it writes nothing, and fails if anything is out of date.
 */
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import * as prettier from 'prettier';

/** The editor's built-in languages, and the scopes of their grammars. */
const scopes = {
  c: 'source.c',
  cpp: 'source.cpp',
  csharp: 'source.cs',
  css: 'source.css',
  dart: 'source.dart',
  dockerfile: 'source.dockerfile',
  go: 'source.go',
  html: 'text.html.derivative',
  java: 'source.java',
  javascript: 'source.js',
  javascriptreact: 'source.js.jsx',
  json: 'source.json',
  jsonc: 'source.json.comments',
  less: 'source.css.less',
  markdown: 'text.html.markdown',
  php: 'text.html.php',
  powershell: 'source.powershell',
  python: 'source.python',
  ruby: 'source.ruby',
  rust: 'source.rust',
  scss: 'source.css.scss',
  shellscript: 'source.shell',
  sql: 'source.sql',
  swift: 'source.swift',
  typescript: 'source.ts',
  typescriptreact: 'source.tsx',
  xml: 'text.xml',
  yaml: 'source.yaml',
};

/** The review draws its own margin, needs its lenses, and has brackets that don't pair up. */
const editorSettings = {
  'editor.bracketPairColorization.enabled': false,
  'editor.codeLens': true,
  'editor.folding': false,
  'editor.glyphMargin': false,
  'editor.guides.indentation': false,
  'editor.lineNumbers': 'off',
  'editor.occurrencesHighlight': 'off',
  'editor.stickyScroll.enabled': false,
};

const root = fileURLToPath(new URL('..', import.meta.url));
const aliases = Object.entries(scopes).map(([language, scope]) => ({
  language: `greenroom-${language}`,
  scopeName: `${scope}.greenroom`,
  path: `./media/grammars/${language}.json`,
  scope,
}));

// Plain text needs no grammar, only the settings.
const languages = [...aliases.map(({ language }) => language), 'greenroom-plaintext'];

const manifest = read('package.json');
const otherLanguages = manifest.contributes.languages.filter(({ id }) => !id.startsWith('greenroom-'));
manifest.contributes = {
  ...manifest.contributes,
  // An empty list of names keeps a language out of the editor's language picker.
  languages: [...otherLanguages, ...languages.map((id) => ({ id, aliases: [] }))],
  grammars: aliases.map(({ language, scopeName, path }) => ({ language, scopeName, path })),
  configurationDefaults: { [languages.map((id) => `[${id}]`).join('')]: editorSettings },
};

const outdated = [
  ['package.json', manifest],
  ...aliases.map(({ path, scopeName, scope }) => [path, { scopeName, patterns: [{ include: scope }] }]),
].filter(([file, content]) => !isDeepStrictEqual(read(file), content));

if (!process.argv.includes('--check')) {
  for (const [file, content] of outdated) await write(file, content);
} else if (outdated.length > 0) {
  console.error(`Run node scripts/review-languages.mjs to update ${outdated.map(([file]) => file).join(', ')}.`);
  process.exitCode = 1;
}

function read(file) {
  const filepath = path.join(root, file);
  return fs.existsSync(filepath) ? JSON.parse(fs.readFileSync(filepath, 'utf8')) : undefined;
}

async function write(file, content) {
  const filepath = path.join(root, file);
  const options = { ...(await prettier.resolveConfig(filepath)), filepath };
  fs.mkdirSync(path.dirname(filepath), { recursive: true });
  fs.writeFileSync(filepath, await prettier.format(JSON.stringify(content), options));
}
