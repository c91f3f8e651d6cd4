import type { ArtifactView, DecisionView, LineOrigin } from '../../extension/modules/chat/backend';
import { pick } from './pick';

/** A choice by an agent or by a person. */
export function decisionJson(decision: DecisionView): object {
  return {
    ...pick(decision, 'kind', 'session', 'place', 'at', 'by', 'subject'),
    ...(decision.kind === 'decision'
      ? pick(decision, 'choice', 'reasoning', 'alternatives')
      : pick(decision, 'comment')),
  };
}

/** A file as one flush wrote it. */
export function artifactJson(artifact: ArtifactView): object {
  return {
    ...pick(artifact, 'id', 'path', 'version', 'hash', 'size', 'session', 'agent', 'at', 'undone'),
    task: artifact.task?.id,
    phase: artifact.task?.phase,
  };
}

/** Who wrote a line. */
export function originJson(origin: LineOrigin): object {
  const line = pick(origin, 'path', 'line', 'text', 'author');
  if (origin.author === 'none') return line;
  return {
    ...line,
    ...pick(origin, 'session', 'agent', 'place', 'prompt', 'artifact', 'flushedAt'),
    task: origin.task?.id,
    decisions: [...origin.earlierDecisions, ...origin.decisions].map(decisionJson),
  };
}
