import { isUntitled, type KnownWorkspace, type WorkspaceLayout, type TrackedRoot } from './known-workspace';
import { carriedAlong, hasSameFingerprint } from './place';

type NamedRoots = Pick<KnownWorkspace, 'roots' | 'formerRoots'>;
type Likeness = (old: TrackedRoot, root: TrackedRoot) => boolean;

/**
 * Gives each root the name that it had in `before`, or a new one that no root of this workspace ever had. After a
 * relink every path may differ, so `relinked` lets a like name count as well.
 */
export function nameRoots(layout: WorkspaceLayout, before: KnownWorkspace | undefined, relinked = false): NamedRoots {
  if (!layout.file) return { roots: [{ ...layout.roots[0], name: '' }], formerRoots: [] };
  const unclaimed = new Set(before && [...before.roots, ...before.formerRoots]);
  const taken = new Set([...unclaimed].map((root) => folded(root.name)));
  const claims = new Map<TrackedRoot, TrackedRoot>();
  for (const isLike of likenesses(layout, before, relinked)) {
    for (const root of layout.roots.filter((root) => !claims.has(root))) {
      const old = [...unclaimed].find((old) => isLike(old, root));
      if (!old) continue;
      claims.set(root, old);
      unclaimed.delete(old);
    }
  }

  const named = (root: TrackedRoot): TrackedRoot => {
    const old = claims.get(root);
    // A root that is missing for now keeps the fingerprint by which it will be recognised.
    return old ? { ...old, ...root, name: old.name } : { ...root, name: takeName(root.name, taken) };
  };
  const [first, ...rest] = layout.roots;
  return { roots: [named(first), ...rest.map(named)], formerRoots: [...unclaimed] };
}

/** The signs that a root is an earlier one, surest first. */
function likenesses({ file }: WorkspaceLayout, before: KnownWorkspace | undefined, relinked: boolean): Likeness[] {
  const oldFile = before?.file;
  const signs: Likeness[] = [hasSameFingerprint, (old, root) => old.path === root.path];
  if (file && oldFile && !isUntitled(file) && !isUntitled(oldFile)) {
    signs.push((old, root) => carriedAlong(old.path, oldFile.path, file.path) === root.path);
  }
  if (relinked) signs.push((old, root) => old.name === plainName(root.name));
  return signs;
}

function takeName(wanted: string, taken: Set<string>): string {
  const plain = plainName(wanted);
  let name = plain;
  for (let number = 2; taken.has(folded(name)); number++) name = `${plain}-${number}`;
  taken.add(folded(name));
  return name;
}

/** A name that is one ordinary part of a path on every platform. */
function plainName(wanted: string): string {
  const name = wanted.replace(/[/\\:\p{Cc}]+/gu, '-').trim();
  return /^(\.*|\.git|~)$/i.test(name) ? 'folder' : name;
}

function folded(name: string): string {
  return name.normalize().toLowerCase();
}
