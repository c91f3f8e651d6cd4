/** A point in the conversation: a row, and how far its top lies below the top of the view. */
export interface Anchor {
  readonly id: string;
  readonly offset: number;
  /** The place in the session around which the row can be read again. */
  readonly near?: string;
}

/** What it takes to show a conversation as the user left it. */
export interface Bookmark {
  /** Absent at the end. */
  readonly anchor?: Anchor;
  readonly unfolded: readonly string[];
}
