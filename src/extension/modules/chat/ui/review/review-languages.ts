import * as vscode from 'vscode';
import { reviewScheme } from '../files/uris';

/**
 * Moves each review to the alias of its language, where the manifest has one. A review holds old and new lines
 * together, so its real language would find syntax errors in it. An alias has the colours and nothing else.
 */
export function useAliasLanguages(): vscode.Disposable {
  const listener = vscode.workspace.onDidOpenTextDocument(useAlias);
  for (const document of vscode.workspace.textDocuments) void useAlias(document);
  return listener;
}

async function useAlias(document: vscode.TextDocument): Promise<void> {
  if (document.uri.scheme !== reviewScheme) return;
  const alias = `greenroom-${document.languageId}`;
  const languages = await vscode.languages.getLanguages();
  if (languages.includes(alias) && !document.isClosed) await vscode.languages.setTextDocumentLanguage(document, alias);
}
