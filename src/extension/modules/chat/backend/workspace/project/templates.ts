import { GreenroomError } from '../../model/errors';
import { parseTemplate, PROMPTS_PATH, renderTemplate, usageOf, type Template } from '../../project/template';
import { foldName } from '../../vfs/paths';
import type { Services } from '../services';
import type { Attachment, Prompt } from '../views';
import { findNamedFiles, readUsersFile, type NamedFile, type Namesakes } from './named-files';
import type { TemplateView } from './project';

const SLASH_COMMAND = /^\s*\/([^\s/]+)(\s.*)?$/s;
const TEMPLATE_FILE = /^([^.].*)\.md$/i;

/** The prompt templates of every root. */
export class Templates {
  constructor(private readonly services: Services) {}

  async list(): Promise<TemplateView[]> {
    const views = [];
    for (const [file] of (await this.files()).values()) views.push(await this.view(file));
    return views.sort((a, b) => a.name.localeCompare(b.name));
  }

  async expand(prompt: Prompt): Promise<Prompt> {
    const [, name, typed = ''] = SLASH_COMMAND.exec(prompt.text) ?? [];
    const file = name && (await this.files()).get(foldName(name))?.[0];
    if (!file) return prompt;
    return { ...prompt, text: renderTemplate(await this.read(file), typed, contextOf(prompt.attachments ?? [])) };
  }

  private files(): Promise<Map<string, Namesakes>> {
    return findNamedFiles(this.services, PROMPTS_PATH, TEMPLATE_FILE);
  }

  private async read({ name, path }: NamedFile): Promise<Template> {
    return parseTemplate(name, path, await readUsersFile(this.services, path));
  }

  private async view(file: NamedFile): Promise<TemplateView> {
    try {
      const template = await this.read(file);
      return { ...file, usage: usageOf(template), ...(template.description && { description: template.description }) };
    } catch (error) {
      if (error instanceof GreenroomError) return { ...file, usage: `/${file.name}`, problem: error.message };
      throw error;
    }
  }
}

/** These variables only name an attachment, since its text goes with the message anyway. */
function contextOf(attachments: readonly Attachment[]): Map<string, string> {
  const context = new Map<string, string>();
  const files = new Set(attachments.map(({ path }) => path));
  const selections = attachments.flatMap(({ path, lines }) =>
    lines ? `lines ${lines.from}-${lines.to} of ${path}` : [],
  );
  if (files.size > 0) context.set('file', [...files].join(', '));
  if (selections.length > 0) context.set('selection', selections.join(', '));
  return context;
}
