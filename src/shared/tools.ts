/** What the hosts, and the lists of tools, need to know of a tool. The model's view of it is in its definition. */
export interface ToolTraits {
  /** The chat shows a call as this verb and the call's subject. The CLI shows the tool's name instead. */
  readonly verb: string;
  /** A codicon. */
  readonly icon: string;
  /** `reads` changes nothing, so reviewers get it. `adds` never loses anything that is staged; `changes` may. */
  readonly effect: 'reads' | 'adds' | 'changes';
  /** Other agents can call it, through MCP and the extension's API. */
  readonly forGuests: boolean;
  /** It can be called in plan mode, as can every tool that `reads`. So it must stage nothing there. */
  readonly inPlanMode?: true;
  /** The chat and the CLI show its output as it comes, and take the last line for how it ended. */
  readonly isCommand?: true;
  /** It is a tool of an MCP server. The chat shows its arguments and its result, even if it changed files. */
  readonly isMcp?: true;
}

/** Every tool, by name. A tool that is defined and has no row here does not compile, nor does a row without a tool. */
export const toolTraits = {
  read_file: { verb: 'Read', icon: 'file', effect: 'reads', forGuests: true },
  list_dir: { verb: 'List', icon: 'folder', effect: 'reads', forGuests: true },
  search: { verb: 'Search', icon: 'search', effect: 'reads', forGuests: true },
  recall: { verb: 'Recall', icon: 'history', effect: 'reads', forGuests: true },
  edit_file: { verb: 'Edit', icon: 'edit', effect: 'changes', forGuests: true },
  write_file: { verb: 'Write', icon: 'new-file', effect: 'changes', forGuests: true },
  move_file: { verb: 'Move', icon: 'arrow-right', effect: 'changes', forGuests: true },
  delete_file: { verb: 'Delete', icon: 'trash', effect: 'changes', forGuests: true },
  create_directory: { verb: 'Create', icon: 'new-folder', effect: 'adds', forGuests: true },
  record_decision: { verb: 'Decide', icon: 'law', effect: 'adds', forGuests: true, inPlanMode: true },
  run_command: {
    verb: 'Run',
    icon: 'terminal',
    effect: 'changes',
    forGuests: false,
    isCommand: true,
    inPlanMode: true,
  },
  read_output: { verb: 'Read output', icon: 'output', effect: 'reads', forGuests: false },
  fetch_url: { verb: 'Fetch', icon: 'globe', effect: 'reads', forGuests: false },
  read_skill: { verb: 'Skill', icon: 'book', effect: 'reads', forGuests: false },
  stop_command: { verb: 'Stop command', icon: 'debug-stop', effect: 'changes', forGuests: false },
  find_mcp_tools: { verb: 'Find tools', icon: 'plug', effect: 'reads', forGuests: false },
  call_mcp_tool: { verb: 'Call', icon: 'plug', effect: 'changes', forGuests: false, isMcp: true, inPlanMode: true },
  delegate: { verb: 'Delegate', icon: 'type-hierarchy-sub', effect: 'changes', forGuests: false },
  submit_report: { verb: 'Report', icon: 'note', effect: 'adds', forGuests: false },
  update_plan: { verb: 'Plan', icon: 'checklist', effect: 'adds', forGuests: false, inPlanMode: true },
  ask_user: { verb: 'Ask', icon: 'question', effect: 'adds', forGuests: false, inPlanMode: true },
  submit_review: { verb: 'Review', icon: 'comment', effect: 'adds', forGuests: false },
} as const satisfies Record<string, ToolTraits>;

/** The name of one of Greenroom's tools. */
export type ToolName = keyof typeof toolTraits;

/** The name of a tool that guests can call. */
export type GuestToolName = {
  [Name in ToolName]: (typeof toolTraits)[Name]['forGuests'] extends true ? Name : never;
}[ToolName];

/** The tools that guests can call. */
export const guestToolNames = Object.keys(toolTraits).filter(
  (name): name is GuestToolName => toolTraitsOf(name).forGuests,
);

/** What the name of each tool of an MCP server starts with. */
export const MCP_PREFIX = 'mcp__';

/** The name of a hosted agent's call that has none of its own. Its subject says what it is. */
export const UNNAMED_TOOL = 'tool';

/** The traits of whatever a model called, which may be no tool of ours. */
export function toolTraitsOf(name: string): ToolTraits {
  if (Object.hasOwn(toolTraits, name)) return toolTraits[name as ToolName];
  if (name.startsWith(MCP_PREFIX))
    return { ...toolTraits.call_mcp_tool, verb: name.slice(MCP_PREFIX.length).replace('__', ': ') };
  return { verb: name === UNNAMED_TOOL ? 'Use' : name, icon: 'tools', effect: 'changes', forGuests: false };
}
