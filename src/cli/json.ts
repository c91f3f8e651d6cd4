/*
 * Scripts rely on every field that `--json` has ever given, while the backend's views may change. So no view is printed
 * whole: each field is named here or in its command, and in docs/reference/cli.md.
 */
import type {
  ArtifactView,
  BisectView,
  DecisionView,
  ExecutionView,
  FlushOutcome,
  GateView,
  HunkView,
  LineOrigin,
  LockView,
  MonitorView,
  NewFile,
  PhaseView,
  PlanStep,
  RequestView,
  SessionView,
  StagedFileView,
  TaskView,
  TranscriptItem,
  VerificationView,
} from '../extension/modules/chat/backend';

/** Only these fields of `view`, in this order. */
export function pick<View extends object, Key extends keyof View>(view: View, ...keys: Key[]): Pick<View, Key> {
  return Object.fromEntries(keys.map((key) => [key, view[key]])) as Pick<View, Key>;
}

/** A session, as `sessions` lists it. */
export function sessionJson(session: SessionView): object {
  return {
    ...pick(session, 'id', 'title', 'status', 'reason', 'updatedAt', 'stagedFiles', 'conflicts'),
    ...pick(session, 'pinned', 'parent', 'source'),
    ...spendingJson(session),
  };
}

/** What a session's requests have taken, and how full its context is. */
export function spendingJson({ usage, context }: SessionView): object {
  return { usage: usageJson(usage), context: context && pick(context, 'tokens', 'window') };
}

function usageJson(usage: SessionView['usage']): object {
  return pick(usage, 'inputTokens', 'outputTokens', 'cachedTokens', 'cost');
}

/** A session's checklist, and whether it is in plan mode. */
export function planJson({ plan, planning }: SessionView): object {
  return { plan: plan?.map(stepJson), planning };
}

function stepJson(step: PlanStep): object {
  return pick(step, 'text', 'state');
}

/** Which session a result is about, and how it stands. */
export function headingJson({ id, title, status, reason }: SessionView): object {
  return { session: id, title, status, reason };
}

/** One row of a conversation. */
export function itemJson(item: TranscriptItem): object {
  switch (item.kind) {
    case 'user':
      return pick(item, 'kind', 'place', 'agent', 'text', 'images');
    case 'tool':
      return {
        ...pick(item, 'kind', 'place', 'agent', 'name', 'subject', 'state', 'output', 'images', 'changed'),
        steps: item.steps?.map(stepJson),
      };
    case 'assistant':
    case 'notice':
      return pick(item, 'kind', 'place', 'text');
  }
}

/** What a model was sent, with one message for each text, call and result. */
export function requestJson({ model, system, tools, messages }: RequestView): object {
  return {
    ...pick(model, 'provider', 'model'),
    system,
    tools: tools.map((tool) => pick(tool, 'name', 'description', 'inputSchema')),
    messages: messages.flatMap(messageJson),
  };
}

function messageJson(message: RequestView['messages'][number]): object[] {
  switch (message.role) {
    case 'user':
      return [{ kind: 'user', text: message.text }];
    case 'tool':
      return [{ kind: 'result', name: message.name, text: message.output }];
    case 'assistant':
      return message.parts.map((part) =>
        part.type === 'tool-call'
          ? { kind: 'call', name: part.name, input: part.input }
          : { kind: part.type === 'text' ? 'assistant' : 'reasoning', text: part.text },
      );
  }
}

/** Staged files with their hunks. Scripts know a move as a deleted path and an added one, so it is listed as both. */
export function filesJson(files: readonly StagedFileView[]): object[] {
  return files
    .flatMap((file): (StagedFileView & { movedTo?: string })[] => {
      const { change, kind, path, movedFrom = path, alsoStagedBy } = file;
      if (change !== 'moved') return [file];
      const name = { added: 0, removed: 0, hunks: file.hunks.filter(({ move }) => move), marks: [] };
      return [
        { ...name, path: movedFrom, change: 'deleted', kind, movedTo: path, alsoStagedBy },
        { ...file, change: 'added' },
      ];
    })
    .sort((a, b) => (a.path < b.path ? -1 : 1))
    .map(fileJson);
}

function fileJson(file: StagedFileView & { movedTo?: string }): object {
  return {
    ...pick(file, 'path', 'change', 'kind', 'added', 'removed', 'movedFrom', 'movedTo', 'folded', 'conflict'),
    ...(file.marks.length > 0 && { marks: file.marks }),
    alsoStagedBy: file.alsoStagedBy.map(({ id }) => id),
    hunks: file.hunks.map(hunkJson),
  };
}

/** A file's changes since the last review, with the hunks that decide them. */
export function newFileJson(file: NewFile): object {
  const hunks = new Map(file.hunks.flatMap(({ within }) => within.map((hunk) => [hunk.id, hunk] as const)));
  return {
    ...pick(file, 'path', 'change', 'kind', 'added', 'removed', 'movedFrom', 'conflict'),
    hunks: [...hunks.values()].map(hunkJson),
    takenBack: file.hunks.flatMap((each) => (each.within.length === 0 ? pick(each, 'line', 'added', 'removed') : [])),
  };
}

function hunkJson(hunk: HunkView): object {
  return pick(hunk, 'id', 'state', 'line', 'added', 'removed', 'move');
}

/** How a check went. */
export function verificationJson(verification: VerificationView): object {
  return pick(verification, 'state', 'command', 'output');
}

/** What `verify --bisect` has found. */
export function bisectionJson({ verification, outcome, breaking, missing, related, runs }: BisectView): object {
  const ids = (hunks: BisectView['breaking']): string[] => hunks.map(({ id }) => id);
  return {
    ...verificationJson(verification),
    outcome,
    breaking: ids(breaking),
    missing: ids(missing),
    related: ids(related),
    runs,
  };
}

/** What a flush or an undo did. */
export function flushJson(outcome: FlushOutcome): object {
  return pick(outcome, 'written', 'conflicts');
}

/** A question that waits for a person. */
export function gateJson(gate: GateView): object {
  return { ...pick(gate, 'id', 'kind', 'session', 'subject', 'options', 'createdAt'), task: gate.task?.id };
}

/** A task, without what only its card has. */
export function taskJson(task: TaskView): object {
  return {
    ...pick(task, 'id', 'title', 'goal', 'owner', 'role', 'phase', 'status', 'stage', 'dependsOn', 'corrects'),
    ...pick(task, 'worker', 'reviewers', 'gate', 'changed', 'restarts', 'createdAt', 'startedAt', 'endedAt'),
    ...pick(task, 'agent', 'reviewAgent'),
    usage: usageJson(task.usage),
    approval: task.approval && pick(task.approval, 'approved', 'by', 'at', 'comment', 'hash'),
  };
}

/** A path that only one task may write. */
export function lockJson(lock: LockView): object {
  return pick(lock, 'path', 'task', 'owner', 'since', 'waiting');
}

/** One run of a workflow. */
export function executionJson(execution: ExecutionView): object {
  return {
    ...pick(execution, 'session', 'workflow', 'goal', 'status', 'startedAt', 'endedAt'),
    ...pick(execution, 'currentPhases', 'completedPhases', 'lastCheckpoint'),
    phases: execution.phases.map(phaseJson),
  };
}

/** A session's tasks, and the tokens of all its agents. */
export function monitorJson({ execution, phases, tasks, locks, usage }: MonitorView): object {
  return {
    workflow: execution?.workflow,
    phases: phases.map(phaseJson),
    tasks: tasks.map(taskJson),
    locks: locks.map(lockJson),
    usage: usageJson(usage),
  };
}

function phaseJson({ name, status, tasks, artifacts }: PhaseView): object {
  return { name, status, tasks, changed: artifacts };
}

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
    ...pick(origin, 'session', 'agent', 'call', 'place', 'prompt', 'artifact', 'flushedAt'),
    task: origin.task?.id,
    decisions: [...origin.earlierDecisions, ...origin.decisions].map(decisionJson),
  };
}
