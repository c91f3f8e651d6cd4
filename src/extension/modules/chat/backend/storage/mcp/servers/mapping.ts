import type { McpToolResult } from '../connection';

/** Bytes under keys. A key is made of a-z, 0-9 and `-`, so it is safe in a path and in SQL. */
export interface KeyValues {
  get(key: string): Promise<Buffer | undefined>;
  /** Replaces any value. If it is cut short, the key may be left with part of a value, or with none. */
  put(key: string, value: Buffer): Promise<void>;
  remove(keys: readonly string[]): Promise<void>;
  /** Gives back the room of what was removed, on a server that must be told to. */
  compact?(): Promise<void>;
}

/** Calls one of a server's tools. */
export type CallTool = (tool: string, args: Record<string, unknown>) => Promise<McpToolResult>;

/** How one published server keeps values. */
export interface ServerMapping {
  readonly name: string;
  /** The tools that it is recognised by. */
  readonly tools: readonly string[];
  /** `namespace` is made of a-z, 0-9 and `_`. */
  open(call: CallTool, namespace: string): Promise<KeyValues>;
}

/** The text of an answer. Throws if the tool failed. */
export function textOf({ text, isError }: McpToolResult): string {
  if (isError) throw new Error(text.slice(0, 500));
  return text;
}
