/** What examining a store found and did. */
export interface Examination {
  /** One sentence for each damage. Empty if the store is healthy, or does not exist. */
  problems: string[];
  /** Where the original is now, if a salvaged store has taken its place. */
  keptAside?: string;
}
