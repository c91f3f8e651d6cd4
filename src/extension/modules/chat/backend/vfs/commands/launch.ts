/** How to start a program. It is plain data, so that a terminal in another process can use it. */
export interface Launch {
  readonly file: string;
  readonly args: string[];
  readonly cwd: string;
  /** What to add to the environment. */
  readonly env: Record<string, string>;
}
