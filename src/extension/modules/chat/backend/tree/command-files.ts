import { isAbsolute, join, relative } from 'node:path';
import { unlessFails } from '../../../../../shared/errors';
import { Queue } from '../system/queue';
import { Disk } from '../vfs/disk';
import { IgnoreRules } from '../vfs/ignore-rules';
import type { Overlay, Staging } from '../vfs/overlay';
import { Roots } from '../vfs/paths';
import { resolvePath, StagedTree } from '../vfs/staged-tree';
import type { CommandFiles } from '../vfs/virtual-fs';
import { liesIn, statsOf } from './folders';
import { plainView } from './roles';
import type { Tree } from './tree';

const TEMP_VARIABLE = /^(\$TMPDIR|\$\{TMPDIR\}|%TE?MP%)(?=[\\/]|$)/;

/** Lets the file tools see what only a tree has: the ignored files as commands left them, and their temporary folder. */
export class TreeFiles implements CommandFiles {
  /** Reads run side by side, but the tree is opened, updated and mounted for one at a time. So visits must not nest. */
  private readonly turns = new Queue();

  /** `open` gives the session's tree, up to date, if it has one. */
  constructor(
    private readonly staging: Staging,
    private readonly open: () => Promise<Tree | undefined>,
  ) {}

  async realPath(given: string): Promise<string> {
    const isElsewhere = isAbsolute(given) && this.staging.disk.roots.pathOf(given) === undefined;
    return (isElsewhere ? (await this.turns.add(this.open))?.layout.toReal(given) : undefined) ?? given;
  }

  async visit<Result>(
    staged: StagedTree,
    given: string,
    use: (view: Overlay, given: string) => Promise<Result>,
  ): Promise<Result | undefined> {
    const path = await pathIn(staged, given);
    const kind = path === undefined ? undefined : staged.kindOf(path);
    if (path !== undefined && staged.overlay.entries.has(path)) return undefined;
    if (path !== undefined && kind && !(await new IgnoreRules(staged).ignores({ path, kind }))) return undefined;
    return this.turns.add(() => this.visitTree(staged, given, path, use));
  }

  visitAll(staged: StagedTree, use: (view?: Overlay) => Promise<void>): Promise<void> {
    const { staging } = this;
    return this.turns.add(async () => {
      const tree = await this.open();
      if (!tree) return use();
      return tree.visit(async (locate) =>
        use(await plainView(staging, new Disk(staging.disk.roots, locate), staged.overlay.contents)),
      );
    });
  }

  /** `path` is undefined if `given` lies outside the workspace. */
  private async visitTree<Result>(
    staged: StagedTree,
    given: string,
    path: string | undefined,
    use: (view: Overlay, given: string) => Promise<Result>,
  ): Promise<Result | undefined> {
    const { roots } = this.staging.disk;
    const tree = await this.open();
    if (!tree) return undefined;
    const viewOf = (disk: Disk): Promise<Overlay> => plainView(this.staging, disk, staged.overlay.contents);
    if (path === undefined) {
      const file = inTemp(tree, given);
      return file === undefined
        ? undefined
        : use(await viewOf(new Disk(new Roots([{ name: '$TMPDIR', folder: tree.temp }]))), file);
    }
    if (!(await tree.keeps(roots.fileOf(path)))) return undefined;
    return tree.visit(async (locate) => {
      const view = await viewOf(new Disk(roots, locate));
      // A link that a command made may lead to a source, which is read from the overlay instead.
      const end = await resolvePath(new StagedTree(view), path, { follow: true, write: false });
      return use((await tree.keeps(roots.fileOf(end))) ? view : staged.overlay, end);
    });
  }
}

/** Where `given` lies in a tree's temporary folder, if it does. In a sandbox on Linux, that is also /tmp. */
function inTemp({ temp, layout }: Tree, given: string): string | undefined {
  const spelled = given.replace(TEMP_VARIABLE, () => temp);
  if (liesIn(spelled, temp)) return spelled;
  const file = layout.isMounted && liesIn(spelled, '/tmp') ? join(temp, relative('/tmp', spelled)) : undefined;
  return file !== undefined && statsOf(file) ? file : undefined;
}

/** Undefined if it leads outside the workspace. */
async function pathIn(staged: StagedTree, given: string): Promise<string | undefined> {
  if (TEMP_VARIABLE.test(given)) return undefined;
  return unlessFails(resolvePath(staged, given, { follow: true, write: false }), 'refused');
}
