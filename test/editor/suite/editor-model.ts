import path from 'node:path';
import { createVSIX } from '@vscode/vsce';
import * as vscode from 'vscode';
import { makeFolder } from '../../support/folders';
import { until } from '../harness/until';

const vendor = 'scripted';

/** What the model answers next. It throws an error among the parts. Past the end it says "Done.". */
export const responses: ((vscode.LanguageModelResponsePart | Error)[] | 'never')[] = [];

/** Well below the window that is assumed for an unknown model. */
export const maxInputTokens = 30_000;

/** What the model was sent. */
export const requests: { messages: readonly vscode.LanguageModelChatRequestMessage[]; tools: string[] }[] = [];

const provider: vscode.LanguageModelChatProvider = {
  provideLanguageModelChatInformation: () => [
    {
      id: 'family/model',
      name: 'Scripted',
      family: 'scripted',
      version: '1',
      maxInputTokens,
      maxOutputTokens: 10_000,
      capabilities: { toolCalling: true },
    },
  ],
  async provideLanguageModelChatResponse(_model, messages, options, progress) {
    requests.push({ messages, tools: options.tools?.map(({ name }) => name) ?? [] });
    const response = responses.shift() ?? [new vscode.LanguageModelTextPart('Done.')];
    if (response === 'never') return new Promise(() => undefined);
    for (const part of response) {
      if (part instanceof Error) throw part;
      progress.report(part);
    }
  },
  provideTokenCount: async () => 1,
};

before('offer a scripted model through vscode.lm, and choose it', async () => {
  await declareVendor();
  vscode.lm.registerLanguageModelChatProvider(vendor, provider);
  await until('the model', async () => (await vscode.lm.selectChatModels({ vendor })).length > 0);
  const settings = vscode.workspace.getConfiguration('greenroom');
  await settings.update('provider', 'editor', true);
  await settings.update('model', `${vendor}/family/model`, true);
});

/** The editor takes models only from a vendor that some installed manifest declares. */
async function declareVendor() {
  const manifest = {
    name: 'scripted-vendor',
    publisher: 'test',
    version: '1.0.0',
    engines: { vscode: '^1.104.0' },
    extensionKind: ['workspace'],
    contributes: { languageModelChatProviders: [{ vendor, displayName: 'Scripted' }] },
  };
  const cwd = makeFolder({ 'package.json': JSON.stringify(manifest), '.vscodeignore': '' });
  const packagePath = path.join(makeFolder(), 'vendor.vsix');
  await createVSIX({ cwd, packagePath, dependencies: false, allowMissingRepository: true, skipLicense: true });
  await vscode.commands.executeCommand('workbench.extensions.installExtension', vscode.Uri.file(packagePath));
  await until('the vendor', () => vscode.extensions.getExtension('test.scripted-vendor'));
}
