import * as vscode from 'vscode';

/**
 * Moves a review to the alias of its language, where the manifest has one. A review holds old and new lines together,
 * so its real language would find syntax errors in it. An alias has the colours and nothing else.
 */
export async function useAliasLanguage(document: vscode.TextDocument): Promise<void> {
  const alias = `greenroom-${document.languageId}`;
  const languages = await vscode.languages.getLanguages();
  if (languages.includes(alias) && !document.isClosed) await vscode.languages.setTextDocumentLanguage(document, alias);
}
