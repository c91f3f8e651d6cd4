import type { TranscriptItem } from '../views';

/** A conversation as Markdown. Only the model's replies, which are Markdown already, are not shown literally. */
export function transcriptMarkdown(title: string, items: readonly TranscriptItem[]): string {
  return `${[`# ${literal(title)}`, ...items.flatMap(blocksOf)].join('\n\n')}\n`;
}

function blocksOf(item: TranscriptItem): string[] {
  switch (item.kind) {
    case 'user':
      return ['## You', fenced(item.text), ...item.attachments.map(({ path }) => `Attached: ${literal(path)}`)];
    case 'assistant':
      return item.text === '' ? [] : ['## Agent', item.text];
    case 'tool':
      return [
        `**${literal(item.name)}** ${literal(item.subject)} (${item.state})`,
        ...(item.output === '' ? [] : [fenced(item.output)]),
      ];
    case 'notice':
      return [`> ${literal(item.text)}`];
  }
}

function literal(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[\\`*_[\]<>#&~|]/g, '\\$&');
}

function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}text\n${text}\n${fence}`;
}
