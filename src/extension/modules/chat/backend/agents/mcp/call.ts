/* One call of a server's tool, as an outside call: its gate, its result, and the files that it changed. */
import type { CallToolResult } from '@modelcontextprotocol/client';
import { GreenroomError, messageOf } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import { sizeInWords } from '../../../../../../shared/wording';
import type { SessionEvent } from '../../events/events';
import { imageParts, textParts, type PreparedImage } from '../../events/messages';
import type { Place } from '../../events/place';
import type { ToolServer } from '../../project/mcp-files';
import { McpFailure, type McpConnection } from '../../system/mcp-client';
import { withoutKeys } from '../../system/mcp-config';
import { stageChanges, type FinishedWork } from '../commands/execute';
import { OutputRecorder, withoutHalfCharacters } from '../commands/output';
import { tokensInCharacters } from '../context/tokens';
import { describeImage, isImage, prepareImage } from '../images/prepare-image';
import { makeOutsideCall, userAllowsCall, type CallPermit } from '../outside-call';
import { refusedInPlanMode } from '../plan-mode';
import type { RunEnding } from '../run';
import type { RunToolContext } from '../tools/tool';
import { connectIn, isProgram } from './launch';
import type { RunningServers } from './running-servers';
import { cannotReach, causeOf } from './tool-lists';

const ON_SCRATCH = 'Because of plan mode, the server ran only for this call, on a throwaway copy of the files.';

/** A call that is ready to be sent. */
export interface McpCall {
  readonly running: RunningServers;
  readonly server: ToolServer;
  /** The tool's name for the model, and on its server. */
  readonly name: string;
  readonly tool: string;
  readonly isReadOnly: boolean;
  readonly args: Record<string, unknown>;
}

/** Makes the call once it may, and stores its result. Returns an ending while it waits for a person. */
export function callMcpTool(context: RunToolContext, call: McpCall): Promise<RunEnding | undefined> {
  const { run } = context;
  const { running, server, name, args } = call;
  const { planning } = context.state.work;
  if (planning && !call.isReadOnly) throw refusedInPlanMode(`${name}, which its server does not mark read-only,`);
  const question = { kind: 'tool', subject: `${name} ${JSON.stringify(args)}` } as const;
  const why = isProgram(server)
    ? `The MCP server ${server.config.name} runs outside the sandbox, on ${planning ? 'a copy of ' : ''}the staged files.`
    : `The arguments would be sent to the MCP server ${server.config.name}.`;
  return makeOutsideCall(context, {
    ...question,
    reasonToAsk: async () => ((await userAllowsCall(run, question)) ? undefined : why),
    async act(permit) {
      const sendToRunning = async (notes: readonly string[]): Promise<FinishedWork> => {
        const { connection, isRestarted } = await reached(context, server, running.connect(run, server));
        const restart = isRestarted ? ['The server had ended, and was started anew for this call.'] : [];
        return send(context, call, permit, connection, [...notes, ...restart]);
      };
      if (isProgram(server) && planning) {
        await callOnCopy(context, call, permit);
      } else if (isProgram(server)) {
        await stageChanges(context, name, (tree) => sendToRunning(run.shell.admit(tree, false)));
      } else {
        const sent = await sendToRunning([]);
        await run.log.update(run.session, () => ({ events: [sent.result([])], blobs: sent.blobs }));
      }
      return [];
    },
  });
}

/** The session's own server could write to its tree at any time, and have that staged. So another is started for the call. */
async function callOnCopy(context: RunToolContext, call: McpCall, permit: CallPermit): Promise<void> {
  const { run } = context;
  await run.shell.open();
  const tree = await run.shell.openScratch();
  const notes = [...run.shell.admit(tree, false), ON_SCRATCH];
  const connection = await reached(context, call.server, connectIn(tree, call.server, run));
  const sent = await send(context, call, permit, connection, notes).finally(() => connection.close());
  const real = await run.shell.realWrites();
  await run.log.update(run.session, () => ({ events: [sent.result(real.notes), ...real.events], blobs: sent.blobs }));
}

/** Makes a failure to connect the call's result. */
function reached<Result>({ run }: RunToolContext, server: ToolServer, connecting: Promise<Result>): Promise<Result> {
  return connecting.catch((error: unknown) => {
    run.signal.throwIfAborted();
    throw new GreenroomError('refused', `${cannotReach(server, error)} The call was not made.`);
  });
}

async function send(
  context: RunToolContext,
  { server, tool, args }: McpCall,
  permit: CallPermit,
  connection: McpConnection,
  notes: readonly string[],
): Promise<FinishedWork> {
  const { run, call } = context;
  const started = await permit.start();
  let isCutOff = false;
  const answer = await connection
    .call(tool, args, server.timeoutMs ?? limits.mcpSeconds.call * 1000, run.signal)
    .catch(async (error: unknown): Promise<CallToolResult> => {
      isCutOff = !(error instanceof McpFailure && error.isAnswer);
      if (isCutOff) await connection.close();
      const text = failureText(server, run.signal.aborted ? 'it was stopped' : causeOf(error), isCutOff);
      return { isError: true, content: [{ type: 'text', text }] };
    });

  const room = tokensInCharacters(run.window.outputCharacters(context.state.work.callCount));
  const { text, images } = await contentOf(answer, room);
  const shown = await bounded(context, withoutKeys(withoutHalfCharacters(text), server.config), started);
  return {
    isCutOff,
    before: [],
    blobs: images,
    result(sentences, changed = []): SessionEvent {
      const note = [...notes, ...sentences].join(' ').replace(/[\r\n]/g, ' ');
      const output = [shown, note && `[${note}]`].filter(Boolean).join('\n');
      const parts = [
        ...(output === '' && images.length > 0 ? [] : textParts(output || '[The tool returned nothing.]')),
        ...imageParts(images),
      ];
      const caller = { kind: 'model', callId: call.id } as const;
      return { type: 'call-finished', caller, parts, failed: answer.isError === true, changed: [...changed] };
    },
  };
}

function failureText({ config }: ToolServer, what: string, isCutOff: boolean): string {
  return isCutOff
    ? `Error: The MCP server ${config.name} gave no result: ${what}. The call may have acted, in whole or in part, and was not repeated.`
    : `Error: The MCP server ${config.name} refused the call: ${what}.`;
}

/** The start and the end of a text that is too long for the model. All of it is then stored, for `read_output`. */
async function bounded({ run, state }: RunToolContext, text: string, started: Place): Promise<string> {
  const characters = run.window.outputCharacters(state.work.callCount);
  if (text.length <= characters) return text;
  const output = new OutputRecorder(run.log, run.session, characters);
  output.add(text);
  await output.flush();
  return output.shown.text(started);
}

/** A result as text, and images of `tokens` in all. What a model can't be given is named in its place. */
async function contentOf(
  { content, structuredContent }: CallToolResult,
  tokens: number,
): Promise<{ text: string; images: PreparedImage[] }> {
  const images: PreparedImage[] = [];
  const tokensEach =
    tokens / Math.min(limits.image.perMessage, content.filter(({ type }) => type === 'image').length || 1);
  // A server's word on the type is not taken, since a provider refuses the whole request for a wrong one.
  const binary = async (data: string, type = 'unknown'): Promise<string[]> => {
    const bytes = Buffer.from(data, 'base64');
    if (!isImage(bytes) || images.length >= limits.image.perMessage)
      return [`[${sizeInWords(bytes.length)} of the type ${type} can't be shown.]`];
    try {
      const image = await prepareImage(bytes, `Image ${images.length + 1}`, tokensEach);
      images.push(image);
      return image.width === image.original.width ? [] : [`[${describeImage(image)}]`];
    } catch (error) {
      // The call has acted, so the rest of its result must be stored whatever went wrong.
      return [`[${messageOf(error)}]`];
    }
  };
  const linesOf = async (block: CallToolResult['content'][number]): Promise<string[]> => {
    switch (block.type) {
      case 'text':
        return [block.text];
      case 'image':
      case 'audio':
        return binary(block.data, block.mimeType);
      case 'resource_link':
        return [`[Resource ${block.name}: ${block.uri}]`];
      case 'resource': {
        const { resource } = block;
        const body = 'text' in resource ? [resource.text] : await binary(resource.blob, resource.mimeType);
        return [`[Resource ${resource.uri}]`, ...body];
      }
    }
  };
  const lines: string[] = [];
  for (const block of content) lines.push(...(await linesOf(block)));
  // A server should repeat its structured content as text, but not all do.
  const isOnlyStructured = structuredContent !== undefined && content.length === 0;
  return { text: isOnlyStructured ? JSON.stringify(structuredContent) : lines.join('\n'), images };
}
