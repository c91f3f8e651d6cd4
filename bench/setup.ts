import fs from 'node:fs';
import path from 'node:path';

/** What a row is given: how large to make its work, and a place for what is slow to make. */
export class Setup {
  constructor(
    private readonly scale: number,
    private readonly fixtures: string,
  ) {}

  /** A size at the chosen scale. */
  scaled(size: number): number {
    return Math.round(size * this.scale);
  }

  /** The same, with fixtures that are apart from these. */
  within(name: string): Setup {
    return new Setup(this.scale, path.join(this.fixtures, name));
  }

  /** The folder `name`, which `fill` makes for the first row that needs it. */
  async fixture(name: string, fill: (folder: string) => unknown): Promise<string> {
    const folder = path.join(this.fixtures, `greenroom-bench-${name}`);
    const stamp = path.join(folder, 'filled');
    if (fs.existsSync(stamp)) return folder;
    console.error(`Making ${name}`);
    fs.rmSync(folder, { recursive: true, force: true });
    fs.mkdirSync(folder, { recursive: true });
    await fill(folder);
    fs.writeFileSync(stamp, '');
    return folder;
  }
}
