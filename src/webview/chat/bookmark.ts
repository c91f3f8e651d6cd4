/** A point in the conversation: a row, and how far its top lies below the top of the view. */
export interface Place {
  readonly id: string;
  readonly offset: number;
}

/** What it takes to show a conversation as the user left it. */
export interface Bookmark {
  /** Absent at the end. */
  readonly place?: Place;
  readonly unfolded: readonly string[];
}
