import { dirname, isAbsolute, join, parse, relative, resolve, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { realName } from '../../roots';
import type { Areas } from '../areas';
import { liesIn, withSlashes } from '../folders';
import { replacePaths } from '../path-filter';
import type { View } from '../way';

/** A path that means the same to a shell whether or not it is quoted. */
const PLAIN_PATH = /^[\p{L}\p{N}_.:/\\@+~-]+$/u;

/** Where a mirror keeps each of the user's files. The areas keep their names, and their places beside each other. */
export class Places implements View {
  /** The mirror's names for the areas, in each spelling that programs print, with the real names. */
  readonly aliases = new Map<string, string>();
  private readonly mirrored = new Map<string, string>();

  constructor(
    readonly top: string,
    readonly areas: Areas,
  ) {
    for (const area of areas.folders) {
      for (const spell of [asUrl, withSlashes, String]) {
        this.aliases.set(spell(this.locate(area)), spell(area));
        this.mirrored.set(spell(area), spell(this.locate(area)));
      }
    }
  }

  /** Tells whether the mirror's paths can stand wherever the real ones do in a command line. */
  get needsNoQuoting(): boolean {
    return PLAIN_PATH.test(this.top);
  }

  locate(file: string): string {
    const drives = [...new Set(this.areas.folders.map((area) => parse(area).root))];
    const drive = parse(file).root;
    const parents = this.areas.folders.filter((area) => parse(area).root === drive).map((area) => dirname(area));
    let shared = parents[0] ?? drive;
    while (!parents.every((parent) => liesIn(parent, shared))) shared = dirname(shared);
    return join(this.top, drives.length > 1 ? String(drives.indexOf(drive)) : '', relative(shared, file));
  }

  /** `text` with the real paths in it turned into the mirror's. */
  redirectText(text: string): string {
    return replacePaths(text, this.mirrored);
  }

  /** A link that ends among the mirrored files must end in the mirror, and any other must still reach its end. */
  redirectLink(file: string, target: string): string {
    const area = this.areas.of(file) ?? file;
    const named = resolve(dirname(file), target);
    const climbsOut = join(relative(area, dirname(file)), target).split(sep)[0] === '..';
    if (!isAbsolute(target) && !climbsOut) return target;
    const inside = [named, realName(named)].find((end) => this.areas.of(end) !== undefined);
    if (inside !== undefined) return this.locate(inside);
    return isAbsolute(target) ? target : named;
  }
}

function asUrl(file: string): string {
  return pathToFileURL(file).href;
}
