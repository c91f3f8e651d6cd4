/* A hosted agent's tool calls: what each is in our terms, and which of the tree's changes are its own. */
import { randomBytes } from 'node:crypto';
import { basename, dirname, resolve } from 'node:path';
import type * as acp from '@agentclientprotocol/sdk';
import * as z from 'zod';
import { limits } from '../../../../../../shared/limits';
import { MCP_PREFIX, UNNAMED_TOOL, type ToolName } from '../../../../../../shared/tools';
import { pathsInWords, shortened } from '../../../../../../shared/wording';
import type { ToolCall } from '../../events/messages';
import { liesIn } from '../../tree/folders';
import type { TreeLayout } from '../../tree/layout';
import { realName } from '../../vfs/paths';
import { HeadAndTail } from '../commands/output';

const SUBJECT_CHARACTERS = 200;
/** Larger arguments are a file's content, which the overlay has. */
const INPUT_CHARACTERS = 4000;

const TOOLS: Partial<Record<acp.ToolKind, ToolName>> = {
  read: 'read_file',
  edit: 'edit_file',
  delete: 'delete_file',
  move: 'move_file',
  search: 'search',
  execute: 'run_command',
  fetch: 'fetch_url',
};

const text = z.string().optional().catch(undefined);
/** The protocol leaves a tool's arguments and result to the agent. These are the names that agents use. */
const inputSchema = z
  .object({
    command: z
      .union([z.string(), z.array(z.string())])
      .optional()
      .catch(undefined),
    ...{ url: text, path: text, file_path: text, filePath: text, filepath: text, server: text, description: text },
  })
  .catch({});
const code = z.int().optional().catch(undefined);
const outputSchema = z.object({ exit_code: code, exitCode: code, formatted_output: text, output: text }).catch({});
/** Codex sends what a command prints only in these pieces. */
const printedSchema = z.object({ terminal_output_delta: z.object({ data: z.string() }) });
/** Gemini CLI names an MCP server's tool only here. Its title has the arguments too, and not the server. */
const mcpToolSchema = z.object({
  'gemini-cli': z.object({ mcp: z.object({ server_name: z.string(), tool_name: z.string() }) }),
});

/** One tool call, as far as the agent has told of it. That may be further than our log has come. */
export class AgentCall {
  /** Ours, since agents reuse theirs from one process to the next. */
  readonly id = `hosted-${randomBytes(6).toString('hex')}`;
  /** How much of it is in the log. */
  stored: 'nothing' | 'call' | 'start' | 'result' = 'nothing';
  /** It waits for permission, and so is not acting. */
  isAsking = false;
  private told: Partial<acp.ToolCallUpdate> = {};
  private readonly printed = new HeadAndTail(limits.outputCharacters);

  /** `cwd` is the agent's folder, as it sees it. `shellTool` is from the table of known agents. */
  constructor(
    private readonly layout: TreeLayout,
    private readonly cwd: string,
    private readonly shellTool: string | undefined,
  ) {}

  update(update: acp.ToolCallUpdate): void {
    const given = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
    this.told = { ...this.told, ...Object.fromEntries(given) };
    this.printed.add(printedSchema.safeParse(update._meta).data?.terminal_output_delta.data ?? '');
  }

  get kind(): acp.ToolKind {
    // Codex gives a call of an MCP server's tool as a command.
    const isMcp = this.input.server !== undefined && this.input.command === undefined;
    return isMcp ? 'other' : (this.told.kind ?? 'other');
  }

  get title(): string {
    return this.told.title ?? '';
  }

  /** The agent's own name for the tool, as one word. */
  get toolName(): string {
    const mcp = mcpToolSchema.safeParse(this.told._meta).data?.['gemini-cli'].mcp;
    const given = this.told.name ?? (mcp && `${mcp.server_name}.${mcp.tool_name}`);
    const name = given ?? (this.kind === 'other' ? this.title : this.kind);
    return shortened(name.trim().replace(/[^\p{L}\p{N}_./-]+/gu, '_'), SUBJECT_CHARACTERS) || 'tool';
  }

  get rawInput(): unknown {
    return this.told.rawInput;
  }

  get hasEnded(): boolean {
    return this.told.status === 'completed' || this.told.status === 'failed';
  }

  get hasFailed(): boolean {
    return this.told.status !== 'completed' || (this.reportedExitCode ?? 0) !== 0;
  }

  /** Agents announce a call while their model is still writing its arguments. */
  get isDescribed(): boolean {
    if ((this.told.status ?? 'pending') !== 'pending') return true;
    // opencode fills in a command's folder first.
    return this.kind === 'execute'
      ? this.input.command !== undefined
      : Object.keys(this.told.rawInput ?? {}).length > 0;
  }

  get isEdit(): boolean {
    return ['edit', 'delete', 'move'].includes(this.kind);
  }

  get mayWrite(): boolean {
    const isShell = this.shellTool !== undefined && this.told.name === this.shellTool;
    return this.isEdit || this.kind === 'execute' || this.kind === 'other' || isShell;
  }

  get commandLine(): string {
    const { command = this.title } = this.input;
    if (typeof command === 'string') return command;
    const [shell = '', flag = '', script] = command;
    if (command.length === 3 && script && /^(ba|z)?sh$/.test(basename(shell)) && /^-l?c$/.test(flag)) return script;
    return command
      .map((word) => (/^[\w@+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`))
      .join(' ');
  }

  get url(): string | undefined {
    return this.input.url;
  }

  get exitCode(): number | undefined {
    return this.reportedExitCode ?? (this.hasEnded ? Number(this.hasFailed) : undefined);
  }

  /** The absolute names that it says it acts on, as the agent sees them. */
  get names(): string[] {
    const { path, file_path, filePath, filepath } = this.input;
    const diffs = (this.told.content ?? []).flatMap((each) => (each.type === 'diff' ? each.path : []));
    const given = [
      ...(this.told.locations ?? []).map((each) => each.path),
      ...diffs,
      path,
      file_path,
      filePath,
      filepath,
    ];
    return [...new Set(given.flatMap((each) => (each ? resolve(this.cwd, each) : [])))];
  }

  /** The workspace path of each of `names`; undefined for one that leads out of the tree. */
  get paths(): (string | undefined)[] {
    const { layout } = this;
    return this.names.map((name) => {
      const root = layout.areas.rootFolders.find((folder) => liesIn(name, layout.seen(folder)));
      if (root === undefined) return undefined;
      const top = layout.locate(root);
      const copy = realName(top + name.slice(layout.seen(root).length));
      return liesIn(copy, top) ? layout.areas.roots.pathOf(root + copy.slice(top.length)) : undefined;
    });
  }

  /** The files that it edits, by their names among the user's. None if it is no edit, or names none. */
  get editedFiles(): string[] {
    return this.isEdit ? this.names.map((name) => this.layout.toReal(name)) : [];
  }

  /** As a part of a response. */
  toPart(): ToolCall {
    const json = JSON.stringify(this.told.rawInput ?? {});
    const input = json.length > INPUT_CHARACTERS ? {} : (JSON.parse(json) as ToolCall['input']);
    const { id, toolName, subject } = this;
    // Without a subject, it is shown with its arguments, like any call of an MCP server's tool.
    if (toolName.startsWith(MCP_PREFIX) && this.kind === 'other')
      return { type: 'tool-call', id, name: toolName, input };
    const name = TOOLS[this.kind] ?? (this.told.name ? toolName : UNNAMED_TOOL);
    return { type: 'tool-call', id, name, input, subject: subject === name ? '' : subject };
  }

  /** What it printed or returned. A diff is left out, since the tree shows what really changed. */
  get output(): string {
    const { content, rawOutput } = this.told;
    const texts = (content ?? [])
      .flatMap((each) => (each.type === 'content' && each.content.type === 'text' ? each.content.text : []))
      // Claude Code announces a command with its description, which stays if the command prints nothing.
      .filter((each) => each !== this.input.description);
    const raw = outputSchema.parse(rawOutput);
    const whole =
      texts.join('\n') || (typeof rawOutput === 'string' ? rawOutput : (raw.formatted_output ?? raw.output ?? ''));
    const shown = new HeadAndTail(limits.outputCharacters);
    shown.add(/^```\w*\n([^]*?)\n?```\s*$/.exec(whole)?.[1] ?? whole);
    return (shown.text() || this.printed.text()).trimEnd();
  }

  private get subject(): string {
    if (this.kind === 'execute') return shortened(this.commandLine, limits.commandCharacters);
    const { names, paths } = this;
    if ((this.isEdit || this.kind === 'read') && names.length > 0)
      return pathsInWords(names.map((name, index) => paths[index] ?? name));
    return shortened(this.url ?? this.layout.toReal(this.title), SUBJECT_CHARACTERS);
  }

  private get input(): z.infer<typeof inputSchema> {
    return inputSchema.parse(this.told.rawInput);
  }

  private get reportedExitCode(): number | undefined {
    const { exit_code, exitCode } = outputSchema.parse(this.told.rawOutput);
    return exit_code ?? exitCode;
  }
}

/**
 * Tells whether a changed file is to be staged with `call`, which has ended. The agent does not wait for us, so `others`
 * may have begun. Their files wait for their own end: that credits the right call, and passes over temporary files.
 */
export function isChangeOf(call: AgentCall, others: readonly AgentCall[], file: string): boolean {
  const rivals = others.filter((other) => other !== call && other.mayWrite && !other.isAsking);
  if (rivals.length === 0) return true;
  const own = call.editedFiles;
  if (own.length > 0) return own.some((each) => liesIn(file, each) || liesIn(each, file));
  // An editor writes a file under a name like its own, in the same folder, and then renames it.
  const isNear = (edited: string): boolean =>
    liesIn(file, edited) || (dirname(file) === dirname(edited) && basename(file).includes(basename(edited)));
  return rivals.every(({ editedFiles }) => editedFiles.length > 0 && !editedFiles.some(isNear));
}
