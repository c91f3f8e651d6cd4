const MB = 1024 * 1024;

/** Every limit on what a user or a model may bring. docs/reference/tools.md and docs/reference/tasks.md list them. */
export const limits = {
  /** A file that can be moved, deleted or restored. */
  fileBytes: 128 * MB,
  /** A file that can be read, searched, edited and reviewed by line. */
  textBytes: 16 * MB,
  /** One move or deletion of a folder, and what one command can stage. */
  folderFiles: 10_000,
  folderBytes: 512 * MB,
  pathBytes: 3000,
  pathDepth: 200,
  nameBytes: 255,
  symlinkHops: 40,
  /** A file that the agent read is kept up to this size, so that its later rewrite can be merged with the user's. */
  rememberedBytes: 1 * MB,
  /** A state that is saved through the library. */
  savedStateBytes: 256 * MB,
  promptCharacters: 1_000_000,
  titleCharacters: 200,
  commitMessageCharacters: 100_000,
  /** The text, reasoning and calls of one reply from a model. */
  replyCharacters: 2_000_000,
  /** All that a model's server sends for one request, where each word comes wrapped in an event. */
  replyBytes: 64 * MB,
  /** What one tool call or attachment shows the model. */
  outputCharacters: 50_000,
  lineCharacters: 2000,
  listedPaths: 1000,
  searchMatches: 200,
  searchContextLines: 100,
  searchSeconds: 30,
  /** Past this, parsing a YAML file after each edit would take seconds. */
  checkedYamlCharacters: 200_000,
  /** An image's file may be this large. It is sent within `side` pixels and `bytes`, which are 1 MB in Base64. */
  image: { fileBytes: 32 * MB, filePixels: 65e6, side: 2000, bytes: 0.75 * MB, perMessage: 8, perRequest: 16 },
  commandCharacters: 100_000,
  /** A command's output is stored up to this much. Its end is kept in the call's result all the same. */
  commandOutputCharacters: 20_000_000,
  commandSeconds: { usual: 600, most: 24 * 3600 },
  backgroundCommands: 8,
  /** An MCP server may take this long to start, as a first `npx` does; be silent during a call; and be kept between runs. */
  mcpSeconds: { start: 60, call: 300, idle: 30 * 60 },
  /** What the declarations of MCP tools may add to every request. */
  mcpDeclarationCharacters: 24_000,
  /**
   * A hosted agent may take this long to start, or to speak the protocol after other output; be silent, between tool calls
   * and during one; take to end by itself; and be kept waiting at a gate.
   */
  agentSeconds: { start: 60, garbage: 20, silence: 10 * 60, call: 60 * 60, end: 2, gate: 30 * 60 },
  /** Of one message from a hosted agent, and of the transcript that a new one starts from. */
  agentCharacters: { message: 32 * MB, transcript: 100_000 },
  urlCharacters: 4000,
  /** Of a fetched page, once it is unpacked. */
  pageBytes: 5 * MB,
  fetchSeconds: 30,
  redirects: 10,
  plan: { steps: 50, stepCharacters: 500 },
  question: { characters: 4000, options: 10, optionCharacters: 500 },
  /** A session keeps all of its open comments, and the latest resolved ones. */
  comments: { open: 200, resolved: 200, characters: 10_000, answerCharacters: 4000 },
  /** A timer that is set for longer fires at once. */
  timerMs: 2 ** 31 - 1,
  /** Of one `delegate` call, and the phases of one workflow. */
  tasks: 50,
  /** Each text of a task, a report or a review. */
  taskCharacters: 20_000,
} as const;
