/* Putting a user's or a model's text into a Markdown document, so that none of it is markup. */

/** Escapes what is markup anywhere, what makes a bare address a link, and what is markup at the start of a line. */
export function escapeMarkdown(text: string, lineBreak = ' '): string {
  const lines = text.split(/[\r\n]+/).map((line) =>
    line
      .replace(/\p{Cc}/gu, ' ')
      .trim()
      .replace(/[\\`*_[\]<>&|~#$@]|:(?=\/\/)|(?<=www)\.|^[-+=:]|(?<=^\d+)[.)]/gi, '\\$&'),
  );
  return lines.filter((line) => line !== '').join(lineBreak);
}

/** Prose as a block quote, which shows where its author's words end. */
export function blockQuote(text: string): string {
  return `> ${escapeMarkdown(text, '  \n> ')}`;
}

/** Text as it is, in a fence that is longer than any in it. */
export function codeBlock(text: string, language = 'text'): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}
