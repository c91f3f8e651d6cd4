/**
 * Where to keep sessions: in `greenroom.sqlite` in a folder, or in the store of the workspace at a path, whichever back
 * end that has.
 */
export type StoreTarget = string | { readonly workspace: string };
