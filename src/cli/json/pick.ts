/*
 * Scripts rely on every field that `--json` has ever given, while the backend's views may change. So no view is printed
 * whole: each field is named here or in its command, and in docs/cli.md.
 */

/** Only these fields of `view`, in this order. */
export function pick<View extends object, Key extends keyof View>(view: View, ...keys: Key[]): Pick<View, Key> {
  return Object.fromEntries(keys.map((key) => [key, view[key]])) as Pick<View, Key>;
}
