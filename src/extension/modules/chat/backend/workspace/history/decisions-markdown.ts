import { escapeMarkdown } from '../markdown-text';
import type { DecisionView } from './history';

const HEADINGS: Record<DecisionView['kind'], string> = {
  decision: 'Decision',
  approval: 'Approved',
  denial: 'Denied',
  rejection: 'Rejected',
};

/** Decisions as a Markdown document, in which nothing that a user or a model wrote is markup. */
export function decisionsMarkdown(decisions: readonly DecisionView[]): string {
  const sections = decisions.length === 0 ? ['There are none.'] : decisions.map(sectionOf);
  return `${['# Decisions', ...sections].join('\n\n')}\n`;
}

function sectionOf(decision: DecisionView): string {
  const { kind, subject, at, by, title, session, agent } = decision;
  const fields: [string, string | undefined][] = [
    ['By', by],
    ['Session', `${title} (${session})`],
    ['Agent', agent === by ? undefined : agent],
    ...detailsOf(decision),
  ];
  const items = fields.flatMap(([name, text]) => (text ? [`- **${name}:** ${escapeMarkdown(text, '\\\n  ')}`] : []));
  return [`## ${HEADINGS[kind]}: ${escapeMarkdown(subject, ' ↵ ')}`, '', `- **When:** ${at}`, ...items].join('\n');
}

function detailsOf(decision: DecisionView): [string, string | undefined][] {
  if (decision.kind !== 'decision') return [['Comment', decision.comment]];
  const alternatives = decision.alternatives.map((text): [string, string] => ['Alternative', text]);
  return [['Choice', decision.choice], ['Reasoning', decision.reasoning], ...alternatives];
}
