/** Splits at spaces outside quotes. A backslash escapes as in a file's name that was dragged in, but not on Windows. */
export function splitWords(text: string): string[] {
  const quoted = /"([^"]*)"|'([^']*)'/.source;
  const piece = new RegExp(process.platform === 'win32' ? quoted : `${quoted}|\\\\(.)`, 'gs');
  const words = text.match(new RegExp(`(?:${piece.source}|\\S)+`, 'gs')) ?? [];
  return words.map((word) =>
    word.replace(piece, (found) => (found.startsWith('\\') ? found.slice(1) : found.slice(1, -1))),
  );
}
