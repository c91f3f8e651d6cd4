import type { Workspace } from '../../backend';
import type { SlashCommand } from './protocol';

/** The project's templates as the page offers them. One that can't be used says why. */
export async function slashCommands({ project }: Workspace): Promise<SlashCommand[]> {
  return (await project.templates()).map(({ name, usage, description, problem }) => ({
    name,
    usage,
    description: problem ?? description ?? '',
  }));
}
