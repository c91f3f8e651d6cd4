/*
 * Writes a model of about 100 KB in llama.cpp's GGUF format, which gives the same reply to every prompt.
 *
 * Its one layer is all zeros, so the next token depends only on the last. A prompt is read byte by byte. Each piece of
 * the reply is a token of its own: any other token leads to the first piece, and each piece to the next.
 */
import fs from 'node:fs';

const WIDTH = 32;
const ALIGNMENT = 32;
const types = { uint32: 4, int32: 5, float32: 6, string: 8, array: 9 };
const tokenTypes = { normal: 1, unknown: 2, control: 3, byte: 6 };
const END = 2;

const number = (write: 'writeUInt32LE' | 'writeFloatLE') => (value: number) => {
  const bytes = Buffer.alloc(4);
  bytes[write](value);
  return bytes;
};
const [uint32, float32] = [number('writeUInt32LE'), number('writeFloatLE')];
const uint64 = (value: number) => Buffer.concat([uint32(value), uint32(0)]);
const string = (text: string) => Buffer.concat([uint64(Buffer.byteLength(text)), Buffer.from(text)]);
const typed = (type: keyof typeof types, value: Buffer) => Buffer.concat([uint32(types[type]), value]);
const array = (type: keyof typeof types, items: Buffer[]) =>
  typed('array', typed(type, Buffer.concat([uint64(items.length), ...items])));

/** Writes a model that says `pieces`, which must all differ, and then ends its turn. */
export function writeTinyModel(file: string, pieces: string[]) {
  const bytes = Array.from({ length: 256 }, (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`);
  const vocabulary = [
    { text: '<unk>', type: tokenTypes.unknown },
    ...['<s>', '</s>'].map((text) => ({ text, type: tokenTypes.control })),
    ...bytes.map((text) => ({ text, type: tokenTypes.byte })),
    ...[' ', ...pieces].map((text) => ({ text: text.replaceAll(' ', '▁'), type: tokenTypes.normal })),
  ];
  const first = vocabulary.length - pieces.length;

  // A token's embedding says how many pieces have been said, and the output layer maps that to the next token.
  const [embeddings, output] = [0, 1].map(() => new Float32Array(vocabulary.length * WIDTH));
  vocabulary.forEach((_, token) => (embeddings![token * WIDTH + Math.max(0, token - first + 1)] = 1));
  for (let said = 0; said <= pieces.length; said++)
    output![(said < pieces.length ? first + said : END) * WIDTH + said] = 100;

  const norm = { shape: [WIDTH], data: new Float32Array(WIDTH).fill(1) };
  const zeros = { shape: [WIDTH, WIDTH], data: new Float32Array(WIDTH * WIDTH) };
  const matrices = ['attn_q', 'attn_k', 'attn_v', 'attn_output', 'ffn_gate', 'ffn_up', 'ffn_down'];
  const tensors = [
    { name: 'token_embd', shape: [WIDTH, vocabulary.length], data: embeddings! },
    { name: 'output', shape: [WIDTH, vocabulary.length], data: output! },
    ...['output_norm', 'blk.0.attn_norm', 'blk.0.ffn_norm'].map((name) => ({ name, ...norm })),
    ...matrices.map((name) => ({ name: `blk.0.${name}`, ...zeros })),
  ];
  const metadata = Object.entries({
    'general.architecture': typed('string', string('llama')),
    'llama.context_length': typed('uint32', uint32(65_536)),
    'llama.embedding_length': typed('uint32', uint32(WIDTH)),
    'llama.feed_forward_length': typed('uint32', uint32(WIDTH)),
    'llama.block_count': typed('uint32', uint32(1)),
    'llama.attention.head_count': typed('uint32', uint32(1)),
    'llama.attention.layer_norm_rms_epsilon': typed('float32', float32(1e-5)),
    'tokenizer.ggml.model': typed('string', string('llama')),
    'tokenizer.ggml.tokens': array(
      'string',
      vocabulary.map(({ text }) => string(text)),
    ),
    'tokenizer.ggml.token_type': array(
      'int32',
      vocabulary.map(({ type }) => uint32(type)),
    ),
  });

  // Every tensor's size is a multiple of the alignment, so only the header needs padding.
  let offset = 0;
  const header = Buffer.concat([
    Buffer.from('GGUF'),
    uint32(3),
    uint64(tensors.length),
    uint64(metadata.length),
    ...metadata.flatMap(([key, value]) => [string(key), value]),
    ...tensors.flatMap(({ name, shape, data }) => {
      const start = offset;
      offset += data.byteLength;
      return [string(`${name}.weight`), uint32(shape.length), ...shape.map(uint64), uint32(0), uint64(start)];
    }),
  ]);
  const padding = Buffer.alloc((ALIGNMENT - (header.length % ALIGNMENT)) % ALIGNMENT);
  fs.writeFileSync(file, Buffer.concat([header, padding, ...tensors.map(({ data }) => Buffer.from(data.buffer))]));
}
