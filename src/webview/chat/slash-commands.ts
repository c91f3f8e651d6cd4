import type { SlashCommand } from '../../extension/modules/chat/ui/chat/protocol';

/** What follows the slash while a draft is still only the name of a command. Undefined for any other draft. */
export function typedName(draft: string): string | undefined {
  return /^\/([^\s/]*)$/.exec(draft)?.[1];
}

/** The commands whose names hold `typed`, in any case. The exact name comes first, then those that start with it. */
export function matching(commands: readonly SlashCommand[], typed: string): SlashCommand[] {
  const wanted = typed.toLowerCase();
  const rank = ({ name }: SlashCommand): number => (name === typed ? -1 : name.toLowerCase().indexOf(wanted));
  return commands.filter(({ name }) => name.toLowerCase().includes(wanted)).sort((a, b) => rank(a) - rank(b));
}

/** What follows an `@` that starts the last word of `text`. Undefined if there is none, as in a mail address. */
export function typedMention(text: string): string | undefined {
  return /(?<=^|[\s(])@(\S{0,200})$/.exec(text)?.[1];
}
