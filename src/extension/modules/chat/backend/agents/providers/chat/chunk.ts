import * as z from 'zod';

const optionalText = z.string().nullish();
const tokenCount = z.number().nullish().catch(undefined);

const callPieceSchema = z.object({
  index: z.number().nullish(),
  id: z.coerce.string().nullish(),
  function: z.object({ name: optionalText, arguments: z.unknown().optional() }).nullish(),
  extra_content: z
    .object({ google: z.object({ thought_signature: optionalText }) })
    .nullish()
    .catch(undefined),
});

const reasoningDetailSchema = z.record(z.string(), z.json());

/** Mistral's way to send text and reasoning. */
const blockSchema = z.object({
  type: z.string(),
  text: optionalText.catch(undefined),
  thinking: z
    .array(z.object({ text: optionalText }))
    .optional()
    .catch(undefined),
});

const deltaSchema = z.object({
  content: z.union([z.string(), z.array(blockSchema)]).nullish(),
  refusal: optionalText.catch(undefined),
  reasoning_content: optionalText,
  reasoning: optionalText.catch(undefined),
  reasoning_details: z.array(reasoningDetailSchema).nullish().catch(undefined),
  tool_calls: z.array(callPieceSchema).nullish(),
});

/** A chunk of a Chat Completions stream, or a whole reply, with everything optional that some server leaves out. */
export const chunkSchema = z.object({
  error: z.unknown().optional(),
  choices: z
    .array(
      z.object({
        delta: deltaSchema.nullish(),
        message: deltaSchema.nullish(),
        finish_reason: optionalText,
        error: z.unknown().optional(),
      }),
    )
    .nullish(),
  usage: z.object({ prompt_tokens: tokenCount, completion_tokens: tokenCount }).nullish(),
});

/** A chunk of a Chat Completions stream. */
export type Chunk = z.infer<typeof chunkSchema>;

/** What a chunk adds to the reply. */
export type Delta = z.infer<typeof deltaSchema>;

/** A part of a tool call, as it is streamed. */
export type CallPiece = z.infer<typeof callPieceSchema>;

/** An entry of OpenRouter's `reasoning_details`. */
export type ReasoningDetail = z.infer<typeof reasoningDetailSchema>;
