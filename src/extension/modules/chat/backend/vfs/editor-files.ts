/** An open document whose text differs from its file. */
export interface UnsavedDocument {
  /** Absolute, as the editor opened it. */
  readonly file: string;
  readonly text: string;
}

/** What only the editor knows about the user's files. */
export interface EditorFiles {
  unsaved(): Promise<UnsavedDocument[]>;
  /** Has the editor save these documents. Rejects if one stays unsaved. */
  save(files: readonly string[]): Promise<void>;
  /** The files and folders that the editor itself has saved, made, renamed or deleted at or after `time`. */
  savedSince(time: number): Promise<string[]>;
  /** The `files.encoding` that the user set for `file`; undefined where it is only the editor's default. */
  encoding(file: string): Promise<string | undefined>;
}
