import { toolTraitsOf, type ToolName } from '../../../../../../shared/tools';
import { askUser } from './ask';
import { readOutput, runCommand, stopCommand } from './commands';
import { createDirectory, deleteFile, editFile, listDir, moveFile, readFile, writeFile } from './files';
import { recall, recordDecision } from './history';
import { updatePlan } from './plan';
import { search } from './search';
import { readSkill } from './skills';
import type { RunTool, Tool, Toolset } from './tool';
import { fetchUrl } from './web';

/** The tools that tasks/tools.ts defines. */
type TaskToolName = 'delegate' | 'submit_report' | 'submit_review';

/** The tools that agents/mcp/tools.ts defines, for a run that has more MCP tools than it can declare. */
type McpToolName = 'find_mcp_tools' | 'call_mcp_tool';

/** All that an agent needs to change a project by itself, in the order in which the model is told of them. */
export const agentTools = {
  read_file: readFile,
  list_dir: listDir,
  search,
  edit_file: editFile,
  write_file: writeFile,
  move_file: moveFile,
  delete_file: deleteFile,
  create_directory: createDirectory,
  run_command: runCommand,
  read_output: readOutput,
  stop_command: stopCommand,
  update_plan: updatePlan,
  ask_user: askUser,
  record_decision: recordDecision,
  recall,
  fetch_url: fetchUrl,
  read_skill: readSkill,
} satisfies Record<Exclude<ToolName, TaskToolName | McpToolName>, Tool | RunTool>;

/** `agentTools` as a list. */
export const workingTools: Toolset = Object.values(agentTools);

/** The tools that change nothing. */
export const readingTools: Toolset = workingTools.filter(({ name }) => toolTraitsOf(name).effect === 'reads');
