/** `words` as a line that can be pasted into this platform's shell. */
export function shellCommand(words: readonly string[]): string {
  return words.map(process.platform === 'win32' ? quoteForWindows : quoteForPosix).join(' ');
}

function quoteForPosix(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

function quoteForWindows(word: string): string {
  return /^[\w+=:./\\~-]+$/.test(word) ? word : `"${word}"`;
}
