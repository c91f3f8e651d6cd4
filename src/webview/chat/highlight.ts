/* Syntax colours for a code block. highlight.js escapes the code, and adds only spans with classes of its own. */
import hljs from 'highlight.js/lib/common';
import dockerfile from 'highlight.js/lib/languages/dockerfile';
import powershell from 'highlight.js/lib/languages/powershell';

hljs.registerLanguage('dockerfile', dockerfile);
hljs.registerLanguage('powershell', powershell);
hljs.registerAliases(['vue', 'svelte'], { languageName: 'xml' });

/** Some grammars take quadratic time, on a long line above all, and the page has one thread. */
const most = { characters: 20_000, lineCharacters: 1000 };

/** A response is rendered again with each word that streams in, and its finished blocks have not changed. */
const recent = new Map<string, string>();
const mostRecent = 50;

/** `code` as HTML. Undefined if it stays plain: the language is not known, or there is too much of it. */
export function highlight(code: string, language: string): string | undefined {
  if (!hljs.getLanguage(language) || code.length > most.characters) return undefined;
  if (code.split('\n').some((line) => line.length > most.lineCharacters)) return undefined;
  const key = `${language} ${code}`;
  const html = recent.get(key) ?? hljs.highlight(code, { language, ignoreIllegals: true }).value;
  recent.delete(key);
  recent.set(key, html);
  for (const oldest of [...recent.keys()].slice(0, -mostRecent)) recent.delete(oldest);
  return html;
}
