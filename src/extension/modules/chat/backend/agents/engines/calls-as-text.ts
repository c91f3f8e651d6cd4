/*
 * A server that does not parse a model's tool calls passes them on as text, in whichever form the model was trained on.
 * They are recognised and never run: text may be a quotation of a file or a page, which must not be able to act.
 */

/** What opens a call in one family of models or another, and means nothing in prose. */
const MARKERS = [
  // Hermes, Qwen, GLM, Granite, Nemotron, Seed and MiniMax; also around Anthropic's `invoke`.
  /<(\w+:)?(tool_?calls?|function_?calls?|tool_use)>\s{0,20}([[{<]|[\w.-]+\s{0,20}[<({]|$)/i,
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

/** Tells whether `text` tries to call a tool. Code that only mentions a form, as an answer about a parser may, does not. */
export function hasCallAsText(text: string, toolNames: readonly string[]): boolean {
  const name = `(${toolNames.map((each) => each.replace(/\W/g, '\\$&')).join('|')})`;
  const named = NAMED_FORMS.map(({ source }) => source.replace('NAME', () => name)).join('|');
  const prose = text.replace(CODE_BLOCK, '').replace(CODE_SPAN, '…');
  if (MARKERS.some((marker) => marker.test(prose)) || new RegExp(`^[ \\t]*(${named})`, 'm').test(prose)) return true;

  // Many models put a call in a code block. It then opens the block, and names a tool that exists.
  const [opensWithCall, namesTool] = [new RegExp(`^(${named})`), new RegExp(`\\b${name}\\b`)];
  return [...text.matchAll(CODE_BLOCK)].some(([, language = '', block = '']) => {
    if (!CALL_LANGUAGE.test(language.trim())) return false;
    const code = block.trim();
    return opensWithCall.test(code) || (namesTool.test(code) && MARKERS.some((marker) => code.search(marker) === 0));
  });
}
