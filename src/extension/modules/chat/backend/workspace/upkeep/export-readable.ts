import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { unlessUnreadable } from '../../../../../../shared/errors';
import { codeBlock, escapeMarkdown } from '../../../../../../shared/markdown';
import { stepLine } from '../../../../../../shared/plan';
import { attachmentName } from '../../../../../../shared/wording';
import { taskId } from '../../events/tasks';
import { SessionFamily } from '../../storage/forks';
import { topSessionOf } from '../../tasks/agent-tree';
import { historyUseCases } from '../history/history';
import { Project } from '../project';
import type { ReportProgress, Services } from '../services';
import { UNTITLED } from '../sessions';
import { readTranscript } from '../transcript';
import type { ImageView, TranscriptItem } from '../views';
import type { ExportOutcome } from './export-archive';
import { writeNew } from './write-new';

/** Raise it when a file or a field of the export goes or changes its meaning. */
const FORMAT = 1;

/** Writes one session, or all, with their agents, as Markdown and JSON in a new folder. */
export async function exportReadable(
  services: Services,
  folder: string,
  chosen: string | undefined,
  progress: ReportProgress,
): Promise<ExportOutcome> {
  const { log } = services;
  const session = chosen === undefined ? undefined : await topSessionOf(log, chosen);
  const tops = session === undefined ? await log.summaries() : [await log.summary(session)];
  const family = await SessionFamily.read(log);
  const summaries = tops.flatMap((top) => [top, ...family.agentsOf(top.id)]);
  const history = historyUseCases(services);
  let bytes = 0;
  await writeNew(folder, async (draft) => {
    const write = (path: string, content: string | Uint8Array): void => {
      fs.mkdirSync(dirname(join(draft, path)), { recursive: true, mode: 0o700 });
      fs.writeFileSync(join(draft, path), content, { flush: true });
      bytes += Buffer.byteLength(content);
    };
    const writeJson = (path: string, value: unknown): void => write(path, `${JSON.stringify(value, undefined, 2)}\n`);

    const sessions = [];
    const written = new Set<string>();
    for (const [index, { id, title = UNTITLED }] of summaries.entries()) {
      await progress((0.9 * index) / summaries.length, 'Writing transcripts');
      const state = await log.state(id);
      const { items } = await readTranscript(log, id, state, { limit: Infinity, live: false });
      const checkpoints = (await log.events(id, { types: ['checkpoint-made'] })).map(
        ({ position, label, reason, at }) => ({ position, label, reason, createdAt: new Date(at).toISOString() }),
      );
      const { status, parent, pinned, usage, assignment } = state;
      const [agent, task] = [assignment?.agent, assignment && taskId(assignment.task)];
      const transcript = `transcripts/${fileNameOf(title, id)}.md`;
      const updatedAt = new Date(state.updatedAt).toISOString();
      const stagedFiles = [...state.work.overlay.keys()].sort();
      sessions.push({ id, title, agent, task, status, updatedAt, parent, pinned, usage, stagedFiles, transcript });
      for (const image of items.flatMap(imagesOf)) {
        const content = written.has(image.hash) ? undefined : await unlessUnreadable(log.store.blob(image.hash));
        if (content) write(imageFile(image), content);
        written.add(image.hash);
      }
      write(transcript, transcriptMarkdown(title, items, agent));
      writeJson(`state/history/${id}.json`, { id, title, agent, task, checkpoints, items });
    }

    await progress(0.9, 'Writing decisions and artifacts');
    const decisions = await history.decisions({ session });
    const artifacts = (await history.artifacts()).filter((each) => session === undefined || each.session === session);
    const choices = decisions.filter(({ kind }) => kind === 'decision');
    const answers = decisions.filter(({ kind }) => kind !== 'decision');
    writeJson('config.json', (await new Project(services).get()) ?? {});
    writeJson('state/current.json', { format: FORMAT, sessions });
    writeJson('artifacts/registry.json', artifacts);
    writeJson('decisions/decision-log.json', choices);
    writeJson('decisions/approvals.json', answers);
    write('decisions/decision-log.md', await history.decisionsMarkdown({ session }));
  });
  return { path: folder, sessions: tops.length, bytes };
}

/** Letters and digits are safe on every system. The id keeps the name apart from the others, and from `CON`. */
function fileNameOf(title: string, id: string): string {
  const words = title.normalize('NFC').match(/[\p{L}\p{N}]+/gu) ?? [];
  const start = Array.from(words.join('-').toLowerCase()).slice(0, 50).join('');
  return start === '' ? id : `${start}-${id}`;
}

/** A conversation as Markdown. Only the model's replies, which are Markdown already, are not shown literally. */
function transcriptMarkdown(title: string, items: readonly TranscriptItem[], agent = 'Agent'): string {
  return `${[`# ${escapeMarkdown(title)}`, ...items.flatMap((item) => [...blocksOf(item, agent), ...imagesOf(item).map(imageLink)])].join('\n\n')}\n`;
}

function imagesOf(item: TranscriptItem): readonly ImageView[] {
  return item.kind === 'user' || item.kind === 'tool' ? (item.images ?? []) : [];
}

function imageFile({ hash, mediaType }: ImageView): string {
  return `images/${hash.replace(/\W/g, '')}.${mediaType.replace('image/', '')}`;
}

function imageLink(image: ImageView): string {
  return `![${escapeMarkdown(image.name ?? 'Image')}](../${imageFile(image)})`;
}

function blocksOf(item: TranscriptItem, agent: string): string[] {
  switch (item.kind) {
    case 'user':
      return [
        `## ${escapeMarkdown(item.agent ?? 'You')}`,
        ...(item.text === '' ? [] : [codeBlock(item.text)]),
        ...(item.planning ? ['In plan mode.'] : []),
        ...item.attachments.map((each) => `Attached: ${escapeMarkdown(attachmentName(each))}`),
      ];
    case 'assistant':
      return item.text === '' ? [] : [`## ${escapeMarkdown(agent)}`, item.text];
    case 'tool':
      return [
        `**${escapeMarkdown(item.name)}** ${escapeMarkdown(item.subject)} (${item.state}${item.agent ? `, by ${escapeMarkdown(item.agent)}` : ''})`,
        ...(item.output === '' ? [] : [codeBlock(item.output)]),
        ...(item.steps?.length ? [codeBlock(item.steps.map(stepLine).join('\n'))] : []),
      ];
    case 'notice':
      return [`> ${escapeMarkdown(item.text)}`];
  }
}
