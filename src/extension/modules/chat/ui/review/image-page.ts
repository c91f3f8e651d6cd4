/* The page that shows a picture before and after. It has no script, and an SVG in an `img` can run or fetch nothing. */
import { imageInWords } from '../../../../../shared/wording';
import type { ReviewImage } from '../../backend';

/** A version of a picture, with its bytes. */
export interface PageImage extends ReviewImage {
  readonly bytes: Uint8Array;
}

// A mid-grey chequer shows what is transparent, and hides neither a black nor a white drawing.
const style = `
  body { display: flex; flex-wrap: wrap; gap: 16px; padding: 16px; }
  figure { flex: 1 1 160px; min-width: 0; margin: 0; }
  figcaption { margin-bottom: 8px; color: var(--vscode-descriptionForeground); }
  b { display: block; color: var(--vscode-foreground); }
  img {
    max-width: 100%; max-height: 80vh; outline: 1px solid var(--vscode-panel-border);
    background: repeating-conic-gradient(#999 0 25%, #bbb 0 50%) 0 0 / 16px 16px;
  }`;

/** A side that is undefined has no picture: the file is new, deleted, or not an image there. */
export function imagePage(before: PageImage | undefined, after: PageImage | undefined): string {
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
    <title>Before and after</title>
    <style>${style}</style>
  </head>
  <body>${figure('Before', before)}${figure('After', after)}</body>
</html>`;
}

function figure(side: string, image: PageImage | undefined): string {
  if (!image) return `<figure><figcaption><b>${side}</b>No image</figcaption></figure>`;
  const { mediaType, bytes } = image;
  const source = `data:${mediaType};base64,${Buffer.from(bytes).toString('base64')}`;
  return `<figure><figcaption><b>${side}</b>${imageInWords(image)}</figcaption><img alt="${side}" src="${source}"></figure>`;
}
