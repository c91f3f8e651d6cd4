/** The blobs that a record's data may name: every JSON string that is a SHA-256. */
export function blobNamesIn(data: string): string[] {
  return (data.match(/"[0-9a-f]{64}"/g) ?? []).map((quoted) => quoted.slice(1, -1));
}
