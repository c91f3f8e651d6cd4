import { findOnPath } from '../../../../scripts/programs.mjs';
import { makeFolder } from '../../../support/folders';

/** A PATH whose bubblewrap knows no overlays, as those before 0.11 do not. */
export function pathWithOldBubblewrap() {
  const script = `#!/bin/sh
for word; do case $word in --overlay*) echo "bwrap: Unknown option $word" >&2; exit 1 ;; --) break ;; esac; done
exec ${findOnPath('bwrap')!} "$@"`;
  return `${makeFolder({ bwrap: { text: script, mode: '755' } })}:${process.env.PATH!}`;
}
