import type * as vscode from 'vscode';

/** Something that disposes of what it registered when it is disposed itself. */
export abstract class DisposableOwner implements vscode.Disposable {
  private readonly owned: vscode.Disposable[] = [];

  dispose(): void {
    for (const disposable of this.owned.splice(0).reverse()) disposable.dispose();
  }

  protected own<Owned extends vscode.Disposable>(disposable: Owned): Owned {
    this.owned.push(disposable);
    return disposable;
  }
}
