/*
 * A server that does not parse a model's tool calls passes them on as text, in whichever form the model was trained on.
 * They are recognised and never run: text may be a quotation of a file or a page, which must not be able to act.
 */
import type { Message } from '../../events/messages';
import type { ToolDeclaration } from '../providers/model';

/** What opens a call in one family of models or another, and means nothing in prose. */
const MARKERS = [
  // Hermes, Qwen, GLM, Granite, Nemotron, Seed and MiniMax; also around Anthropic's `invoke`.
  /<(\w+:)?(tool_?calls?|function_?calls?|tool_use)>\s{0,20}([[{\s]{1,20}["']|<\w|\w[\w.-]*\s{0,20}[<({])/i,
  // The same, when the server has stopped at the tag or has swallowed the rest.
  /(?<![^\n])<(\w+:)?(tool_?calls?|function_?calls?|tool_use)>[[{\s]*$/i,
  // Llama 3.1 and Qwen3-Coder.
  /<function=[\w.-]+>/,
  /<(\w+:)?invoke name="/,
  // Mistral, and LM Studio's default.
  /\[TOOL_(CALLS|REQUEST)\]\s{0,20}([[{]|[\w.-]+[[{])/,
  // Special tokens: Llama, Kimi, Gemma, Phi, LFM, Command R and DeepSeek.
  /<[|｜](python_tag|python_start|tool[_▁]call|START_ACTION|DSML)/,
  /<start_function_call>/,
  // gpt-oss.
  /\bto=functions\.\w/,
];

/** Forms that are a call only if they name one of the tools, at the start of a line. `NAME` stands for any of them. */
const NAMED_FORMS = [
  // JSON, bare or in a list or a wrapper, with its keys in either order.
  /[[{][^]{0,120}?"(name|tool|tool_name|function|action)"\s*:\s*"(functions\.)?NAME"\s*,\s*"(arguments|parameters|args|input|action_input)"/,
  /[[{\s]{1,20}"(arguments|parameters)"\s*:\s*\{[^]{0,4000}?"name"\s*:\s*"NAME"/,
  // Python, as Llama 3.2 and Gemma write it.
  /(\[|print\()?(default_api\.|functions\.)?NAME\(\s*(\w+\s*=|\{\s*")/,
  // Mistral, when the server hides its special tokens.
  /NAME(\[ARGS\])?\{\s*"/,
  // A tag for the tool, with one for each argument.
  /<NAME(>\s*[<{]| \w+=")/,
  // ReAct.
  /Action: *NAME\s+Action Input:/,
];

/** A block in a programming language is an example, in which `search(…)` is the project's own function. */
const CALL_LANGUAGE = /^(|jsonc?|xml|text|tool\w*)$/i;
const CODE_BLOCK = /^ {0,3}```(.*)\n([^]*?)(?:^ {0,3}```|$(?![^]))/gm;
const CODE_SPAN = /`[^`\n]+`/g;

const SUBJECT = /tool[ _-]?(call|use)|function[ _-]calling/i;

/** Tells whether `text`, the reply to `messages`, tries to call a tool. An answer that quotes or explains a call does not. */
export function hasCallAsText(text: string, tools: readonly ToolDeclaration[], messages: readonly Message[]): boolean {
  const prose = text.replace(CODE_BLOCK, '').replace(CODE_SPAN, '…');
  if (new RegExp(`^[ \\t]*(${formsOf(tools)})`, 'm').test(prose)) return true;
  // Where calls are what the user or a file speaks of, one within a sentence or in a code block is an example.
  if (prose.trim() !== '' && messages.some(speaksOfCalls)) {
    return MARKERS.some(({ source, flags }) => new RegExp(`^[ \\t]*(${source})`, `${flags}m`).test(prose));
  }
  if (MARKERS.some((marker) => marker.test(prose))) return true;

  // Many models put a call in a code block. It then opens the block, and names a tool and one of that tool's arguments.
  return [...text.matchAll(CODE_BLOCK)].some(([, language = '', block = '']) => {
    const code = block.trim();
    const named = CALL_LANGUAGE.test(language.trim()) ? tools.filter((tool) => isNamedIn(code, tool)) : [];
    if (named.length === 0) return false;
    return new RegExp(`^(${formsOf(named)})`).test(code) || MARKERS.some((marker) => code.search(marker) === 0);
  });
}

function formsOf(tools: readonly ToolDeclaration[]): string {
  const name = `(${tools.map((tool) => tool.name.replace(/\W/g, '\\$&')).join('|')})`;
  return NAMED_FORMS.map(({ source }) => source.replace('NAME', () => name)).join('|');
}

function isNamedIn(code: string, { name, inputSchema }: ToolDeclaration): boolean {
  const argumentNames = Object.keys((inputSchema as { properties?: object }).properties ?? {});
  return code.includes(name) && (argumentNames.length === 0 || argumentNames.some((each) => code.includes(each)));
}

/** Greenroom's own notes speak of calls too, when one has failed. */
function speaksOfCalls(message: Message): boolean {
  if (message.role === 'tool') return !message.failed && SUBJECT.test(message.output);
  return message.role === 'user' && SUBJECT.test(message.text.replace(/<greenroom>[^]*?<\/greenroom>/g, ''));
}
