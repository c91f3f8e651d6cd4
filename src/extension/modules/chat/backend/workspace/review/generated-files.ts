/* Which files a program wrote, so that a review folds them. */
import picomatch from 'picomatch';
import { readTextOrEmpty } from '../../project/small-file';
import { GitAttributes } from '../../vfs/git-attributes';
import { nameOf, type Roots } from '../../vfs/paths';
import type { StagedFileView } from '../views';

const isLockfile = picomatch(
  [
    '{package-lock.json,npm-shrinkwrap.json,yarn.lock,pnpm-lock.yaml,bun.lock,bun.lockb,deno.lock}',
    '{poetry,uv,pdm,pixi,Pipfile}.lock',
    '{Cargo,Gemfile,composer,mix,pubspec,Podfile,flake,Gopkg,renv,conan,Chart,paket,stack.yaml,MODULE.bazel}.lock',
    '{go.sum,go.work.sum,Package.resolved,packages.lock.json,gradle.lockfile,.terraform.lock.hcl,pylock.toml}',
  ],
  { dot: true },
);

const hasGeneratedName = picomatch(
  [
    '*.min.{js,mjs,css}',
    '*.{js,mjs,cjs,css,d.ts}.map',
    '*.pb.{go,cc,h,swift,dart}',
    '*_pb2{,_grpc}.{py,pyi}',
    '*.{g,freezed}.dart',
    '*.{g,Designer,designer}.cs',
    'zz_generated*.go',
  ],
  { dot: true },
);

/** Tells lockfiles and generated files from the rest, during one operation. */
export class GeneratedFiles {
  private readonly attributes: GitAttributes;

  constructor(roots: Roots) {
    // Only the user's own rules count. With staged ones, an agent could fold any file that it has changed.
    this.attributes = new GitAttributes(roots, /linguist-generated/, readTextOrEmpty);
  }

  async kindOf(path: string): Promise<StagedFileView['folded']> {
    const said = (await this.attributes.of(path)).findLast((each) => /^[-!]?linguist-generated(=|$)/.test(each));
    if (said === '-linguist-generated' || said === 'linguist-generated=false') return undefined;
    if (isLockfile(nameOf(path))) return 'lockfile';
    return said?.startsWith('linguist-generated') || hasGeneratedName(nameOf(path)) ? 'generated' : undefined;
  }
}
