/* A page's bytes as the text that a model reads. */
import { MIMEType } from 'node:util';
import { runInNewContext } from 'node:vm';
import type { FormatCallback, HtmlToTextOptions, SelectorDefinition } from 'html-to-text';
import { GreenroomError } from '../../../../../../shared/errors';
import { withEnding } from '../../text/text-file';

/** Servers often give source code some other type, such as `video/mp2t` to TypeScript, so all else is looked at. */
const NEVER_TEXT = /^(image\/(?!svg)|audio\/|font\/|video\/(?!mp2t)|application\/(pdf|zip|gzip|wasm)$)/;
const HTML = /^(text\/html|application\/xhtml\+xml)$/;
const LOOKS_LIKE_HTML = /^\s*<(!doctype html|html)\b/i;
/** The conversion holds up this thread, and takes quadratic time on a page that never closes its tags. */
const CONVERSION_MS = 10_000;
const MOST_DEPTH = 256;
/** A longer address is for tracking, and would cost more than the text around it. */
const LINK_CHARACTERS = 400;
const CONTROL = /[^\P{Cc}\n\t]/gu;

/** What a Content-Type header says; undefined if it says nothing that can be read. */
export function mediaTypeOf(header: string | null): MIMEType | undefined {
  try {
    return new MIMEType(header ?? '');
  } catch {
    return undefined;
  }
}

/** Tells whether a page of this type may be text, and so is worth its download. */
export function isReadable(type: MIMEType | undefined): boolean {
  return !NEVER_TEXT.test(type?.essence ?? '');
}

/** Undefined for what is binary. */
export async function pageText(bytes: Buffer, type: MIMEType | undefined, url: URL): Promise<string | undefined> {
  const { decodeBuffer } = await import('encoding-sniffer');
  const isHtml = type ? HTML.test(type.essence) : LOOKS_LIKE_HTML.test(bytes.toString('utf8', 0, 100));
  const transportLayerEncodingLabel = type?.params.get('charset') ?? undefined;
  const text = withEnding(decodeBuffer(bytes, { transportLayerEncodingLabel, defaultEncoding: 'utf-8' }), '\n');
  if (!isHtml) return text.includes('\0') ? undefined : text.replace(CONTROL, '');

  const { convert } = await import('html-to-text');
  const work = (): string => convert(text, optionsFor(url)).replace(CONTROL, '').trim();
  try {
    return runInNewContext('work()', { work }, { timeout: CONVERSION_MS }) as string;
  } catch (cause) {
    throw new GreenroomError('refused', `Can't read ${url.href}: its HTML is too tangled to turn into text.`, {
      cause,
    });
  }
}

/** Close to Markdown, which models read best: headings, fenced code, and links that can be fetched as they stand. */
function optionsFor(page: URL): HtmlToTextOptions {
  const link: FormatCallback = (element, walk, builder) => {
    const href = (element.attribs as Record<string, string | undefined> | undefined)?.href ?? '#';
    const target = !href.startsWith('#') && URL.canParse(href, page.href) ? new URL(href, page) : undefined;
    walk(element.children, builder);
    if (target?.protocol.startsWith('http') && target.href.length <= LINK_CHARACTERS)
      builder.addInline(` <${target.href}>`);
  };
  const image: FormatCallback = (element, _walk, builder) => {
    const alt = (element.attribs as Record<string, string | undefined> | undefined)?.alt;
    if (alt) builder.addInline(`[image: ${alt}]`);
  };
  const heading: FormatCallback = (element, walk, builder) => {
    builder.openBlock({ leadingLineBreaks: 2 });
    walk(element.children, builder);
    const marks = '#'.repeat(Number(element.name?.slice(1)) || 1);
    builder.closeBlock({ trailingLineBreaks: 2, blockTransform: (text) => `${marks} ${text}` });
  };
  const code: FormatCallback = (element, walk, builder) => {
    builder.openBlock({ isPre: true, leadingLineBreaks: 2 });
    walk(element.children, builder);
    builder.closeBlock({
      trailingLineBreaks: 2,
      blockTransform: (text) => `\`\`\`\n${text.replace(/^\n/, '').trimEnd()}\n\`\`\``,
    });
  };
  const each = (selectors: string, format: string, options = {}): SelectorDefinition[] =>
    selectors.split(' ').map((selector) => ({ selector, format, options }));
  const line = { leadingLineBreaks: 1, trailingLineBreaks: 1 };
  return {
    wordwrap: false,
    limits: { maxDepth: MOST_DEPTH, ellipsis: '[What is nested deeper is left out.]' },
    formatters: { link, image, heading, code },
    selectors: [
      ...each('a', 'link'),
      ...each('img', 'image'),
      ...each('h1 h2 h3 h4 h5 h6', 'heading'),
      ...each('pre', 'code'),
      ...each('code', 'inlineSurround', { prefix: '`', suffix: '`' }),
      { selector: 'pre > code', format: 'inline' },
      { selector: 'pre > a', format: 'inline' },
      { selector: 'pre > code > a', format: 'inline' },
      ...each('tr dt dd summary figcaption', 'block', line),
      ...each('td th', 'inlineSurround', { prefix: ' | ', suffix: '' }),
      ...each('svg template', 'skip'),
    ],
  };
}
