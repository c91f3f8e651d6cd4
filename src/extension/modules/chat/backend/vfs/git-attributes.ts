import { basename, dirname, join, relative, sep } from 'node:path';
import picomatch from 'picomatch';
import { remembered } from '../../../../../shared/maps';
import { repositoryOf } from './ignore-rules';
import type { Roots } from './paths';

/** A pattern, quoted or not, and its attributes. */
const RULE = /^\s*(?:"([^"]+)"|([^\s#!"]\S{0,500}))\s+(.*)$/;

/** The attributes that one line gives a path, which is relative to the line's file. */
type Rule = (path: string) => string[];

/** Looks up what `.gitattributes` files say. It reads each once, so an instance should serve one operation. */
export class GitAttributes {
  private readonly rules = new Map<string, Promise<Rule[]>>();
  private readonly repositories = new Map<string, string | undefined>();

  constructor(
    private readonly roots: Roots,
    /** Lines that do not match this are passed over. */
    private readonly wanted: RegExp,
    private readonly read: (file: string) => Promise<string>,
  ) {}

  /** A workspace path's attributes as they are spelled, such as `-text` or `eol=lf`. Each overrides those before it. */
  async of(path: string): Promise<string[]> {
    const file = this.roots.fileOf(path);
    const repository = remembered(this.repositories, dirname(file), () => repositoryOf(dirname(file)));
    const top = repository ?? this.roots.split(path)?.root.folder ?? dirname(file);
    const sources = [{ folder: top, name: join('.git', 'info', 'attributes') }];
    for (let folder = file; folder !== top && folder !== dirname(folder);) {
      folder = dirname(folder);
      sources.unshift({ folder, name: '.gitattributes' });
    }
    const attributes: string[] = [];
    for (const { folder, name } of sources) {
      for (const rule of await this.rulesIn(join(folder, name)))
        attributes.push(...rule(relative(folder, file).split(sep).join('/')));
    }
    return attributes;
  }

  private rulesIn(source: string): Promise<Rule[]> {
    return remembered(this.rules, source, async () =>
      (await this.read(source)).split(/\r?\n/).flatMap((line): Rule[] => {
        const [, quoted, plain, attributes = ''] = RULE.exec(line) ?? [];
        const pattern = quoted ?? plain;
        if (pattern === undefined || pattern.endsWith('/') || !this.wanted.test(attributes)) return [];
        const matches = picomatch(pattern.replace(/^\//, ''), { dot: true, nobrace: true, noextglob: true });
        return [
          (path) => (matches(pattern.includes('/') ? path : basename(path)) ? attributes.trim().split(/\s+/) : []),
        ];
      }),
    );
  }
}
