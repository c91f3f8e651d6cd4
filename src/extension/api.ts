/* What other extensions get from `activate`. It imports nothing, so that its declarations stand alone. It may only grow. */

/** Lets another extension stage edits for the user to review. It has no way to accept, flush or approve. */
export interface GreenroomApi {
  /** Starts a session, which appears in the sidebar, or takes up an earlier one. Waits until the workspace is open. */
  openSession(options: SessionOptions): Promise<StagingSession>;
  /** The tools as a model needs them described. */
  tools(): Promise<ToolDescription[]>;
}

/** Whose session it is, and which. */
export interface SessionOptions {
  /** The name under which the user sees the calls. */
  readonly agent: string;
  /** A new session's title. By default, `agent`. */
  readonly title?: string;
  /** An earlier session to carry on in. Rejects with the code `not-found` if the user has deleted it. */
  readonly id?: string;
}

/** A session whose reads see its own staged changes, and whose writes never reach the user's files. */
export interface StagingSession {
  readonly id: string;
  /** Resolves once the call and its change are stored. A mistake in the call gives a `failed` result. */
  call<Tool extends keyof ToolInputs>(tool: Tool, input: ToolInputs[Tool]): Promise<ToolResult>;
}

/** The arguments of each tool. A path is absolute, or relative to the workspace. */
export interface ToolInputs {
  read_file: { path: string; offset?: number; limit?: number };
  list_dir: { path?: string; glob?: string };
  search: {
    pattern: string;
    path?: string;
    glob?: string;
    context?: number;
    ignore_case?: boolean;
    files_only?: boolean;
    include_ignored?: boolean;
  };
  recall: { query: string };
  write_file: { path: string; content: string };
  edit_file: { path: string; old_text: string; new_text: string; replace_all?: boolean };
  move_file: { from: string; to: string };
  delete_file: { path: string };
  create_directory: { path: string };
  record_decision: { title: string; choice: string; reasoning: string; alternatives?: string[] };
}

/** A tool, in the shape of `vscode.LanguageModelChatTool`. */
export interface ToolDescription {
  readonly name: keyof ToolInputs;
  readonly description: string;
  readonly inputSchema: object;
}

/** What came of a call. */
export interface ToolResult {
  /** Written for a model: its wording may change, and a long file comes in parts. */
  readonly output: string;
  /** What `read_file` gives for an image: a PNG or a JPEG, scaled down to what models take. */
  readonly images?: readonly { readonly mediaType: string; readonly bytes: Uint8Array }[];
  /** Nothing was staged, and `output` says why. */
  readonly failed: boolean;
  /** The workspace paths at which the call staged a change. */
  readonly changed: readonly string[];
  /** What the user did since the last result, such as rejecting a change and why. Each is given once. */
  readonly notes: readonly string[];
}
