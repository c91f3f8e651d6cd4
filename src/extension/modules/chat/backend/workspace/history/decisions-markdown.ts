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
  const { kind, subject, at, by, title, session } = decision;
  const fields: [string, string | undefined][] = [
    ['By', by],
    ['Session', `${title} (${session})`],
    ...detailsOf(decision),
  ];
  const items = fields.flatMap(([name, text]) => (text ? [`- **${name}:** ${escaped(text, '\\\n  ')}`] : []));
  return [`## ${HEADINGS[kind]}: ${escaped(subject, ' ↵ ')}`, '', `- **When:** ${at}`, ...items].join('\n');
}

function detailsOf(decision: DecisionView): [string, string | undefined][] {
  if (decision.kind !== 'decision') return [['Comment', decision.comment]];
  const alternatives = decision.alternatives.map((text): [string, string] => ['Alternative', text]);
  return [['Choice', decision.choice], ['Reasoning', decision.reasoning], ...alternatives];
}

/** Escapes what is markup anywhere, what makes a bare address a link, and what is markup at the start of a line. */
function escaped(text: string, lineBreak: string): string {
  const lines = text.split(/[\r\n]+/).map((line) =>
    line
      .replace(/\p{Cc}/gu, ' ')
      .trim()
      .replace(/[\\`*_[\]<>&|~#$@]|:(?=\/\/)|(?<=www)\.|^[-+=:]|(?<=^\d+)[.)]/gi, '\\$&'),
  );
  return lines.filter((line) => line !== '').join(lineBreak);
}
