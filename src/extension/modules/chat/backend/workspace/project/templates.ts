import { join } from 'node:path';
import { GreenroomError } from '../../model/errors';
import { initialState } from '../../model/run-state';
import { parseTemplate, PROMPTS_PATH, renderTemplate, usageOf, type Template } from '../../project/template';
import { listFolder } from '../../storage/registry/files';
import { childOf } from '../../vfs/paths';
import { VirtualFs } from '../../vfs/virtual-fs';
import type { Services } from '../services';
import type { Attachment, Prompt } from '../views';
import type { TemplateView } from './project';

const SLASH_COMMAND = /^\s*\/([^\s/]+)(\s.*)?$/s;
const TEMPLATE_FILE = /^([^.].*)\.md$/i;

type TemplateFile = Pick<TemplateView, 'name' | 'path'>;

/** The prompt templates of every root. */
export class Templates {
  constructor(private readonly services: Services) {}

  async list(): Promise<TemplateView[]> {
    const views = [];
    for (const file of (await this.files()).values()) views.push(await this.view(file));
    return views.sort((a, b) => a.name.localeCompare(b.name));
  }

  async expand(prompt: Prompt): Promise<Prompt> {
    const [, name, typed = ''] = SLASH_COMMAND.exec(prompt.text) ?? [];
    const file = name && (await this.files()).get(folded(name));
    if (!file) return prompt;
    return { ...prompt, text: renderTemplate(await this.read(file), typed, contextOf(prompt.attachments ?? [])) };
  }

  /** By folded name. Of two with one name, that of the earlier root counts. */
  private async files(): Promise<Map<string, TemplateFile>> {
    const files = new Map<string, TemplateFile>();
    for (const root of this.services.location.roots) {
      for (const entry of (await listFolder(join(root.folder, PROMPTS_PATH))).sort()) {
        const name = TEMPLATE_FILE.exec(entry)?.[1];
        if (name === undefined || files.has(folded(name))) continue;
        files.set(folded(name), { name, path: childOf(root.name, `${PROMPTS_PATH}/${entry}`) });
      }
    }
    return files;
  }

  /** Its text goes to the model, so it passes the guards of the agent's own reads, with nothing staged. */
  private async read({ name, path }: TemplateFile): Promise<Template> {
    const files = new VirtualFs(await this.services.staging.open(initialState));
    return parseTemplate(name, path, (await files.read(path)).text);
  }

  private async view(file: TemplateFile): Promise<TemplateView> {
    try {
      const template = await this.read(file);
      return { ...file, usage: usageOf(template), ...(template.description && { description: template.description }) };
    } catch (error) {
      if (error instanceof GreenroomError) return { ...file, usage: `/${file.name}`, problem: error.message };
      throw error;
    }
  }
}

/** A command is the same on every system, whatever its file system makes of case and accents. */
function folded(name: string): string {
  return name.normalize().toLowerCase();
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
