import { escapeMarkdown, codeBlock } from '../markdown-text';
import type { TranscriptItem } from '../views';

/** A conversation as Markdown. Only the model's replies, which are Markdown already, are not shown literally. */
export function transcriptMarkdown(title: string, items: readonly TranscriptItem[], agent = 'Agent'): string {
  return `${[`# ${escapeMarkdown(title)}`, ...items.flatMap((item) => blocksOf(item, agent))].join('\n\n')}\n`;
}

function blocksOf(item: TranscriptItem, agent: string): string[] {
  switch (item.kind) {
    case 'user':
      return [
        `## ${escapeMarkdown(item.agent ?? 'You')}`,
        codeBlock(item.text),
        ...item.attachments.map(({ path }) => `Attached: ${escapeMarkdown(path)}`),
      ];
    case 'assistant':
      return item.text === '' ? [] : [`## ${escapeMarkdown(agent)}`, item.text];
    case 'tool':
      return [
        `**${escapeMarkdown(item.name)}** ${escapeMarkdown(item.subject)} (${item.state}${item.agent ? `, by ${escapeMarkdown(item.agent)}` : ''})`,
        ...(item.output === '' ? [] : [codeBlock(item.output)]),
      ];
    case 'notice':
      return [`> ${escapeMarkdown(item.text)}`];
  }
}
