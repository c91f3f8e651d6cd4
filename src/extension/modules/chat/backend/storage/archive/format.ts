/* An archive is a line that names its format, then frames, then the SHA-256 of all that. docs/portability.md has more. */
import * as z from 'zod';
import { GreenroomError } from '../../model/errors';

const MB = 1024 * 1024;

export const archiveVersion = 1;
export const archiveName = 'greenroom-archive';
export const checksumBytes = 32;
/** A frame starts with its kind in one byte, and its stored and its real length in four each. */
export const frameHeaderBytes = 9;

/** The byte that marks each kind of frame. */
export const frameCodes = { manifest: 0x4d, stream: 0x53, records: 0x52, blob: 0x42 } as const;

/** What a piece of an archive holds. */
export type FrameKind = keyof typeof frameCodes;

/** What one frame and one event may hold. A frame fits the store's largest value. */
export const archiveLimits = { frameBytes: 257 * MB, eventBytes: 32 * MB, headingBytes: MB, frameRecords: 100 };

/** Tells whether frames may unpack to this much. A writer stays within it by not compressing, so only a bomb fails. */
export function isFairRatio(unpacked: number, stored: number): boolean {
  return unpacked <= 16 * MB + 100 * stored;
}

export const manifestSchema = z.object({ roots: z.array(z.string()) });

const length = z.int().positive();

export const streamHeadingSchema = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('session'),
    /** The longer ones are other programs'. */
    id: z.string().regex(/^([0-9a-f]{12}){1,2}$/),
    records: length,
    /** It is here only for a fork, and ends where that starts. */
    ancestor: z.boolean(),
    /** An ancestor that was deleted, and so stays out of sight where it is new. */
    deleted: z.literal(true).optional(),
  }),
  z.object({ kind: z.literal('saved-state'), id: z.string().regex(/^saved-state:"\P{Cc}*"$/u), records: length }),
]);

/** What comes before a stream's records. */
export type StreamHeading = z.infer<typeof streamHeadingSchema>;

export const recordHeadingSchema = z.object({
  type: z.string().max(200),
  version: z.int().positive(),
  at: z.int().min(0).max(8.64e15),
});

/** Refuses the archive `file`, for a reason such as "it is cut short". */
export function badArchive(file: string, why: string): GreenroomError {
  return new GreenroomError('damaged', `Can't import ${file}: ${why}. Nothing was imported. Export it again.`);
}

/** Refuses an archive that a later release wrote. */
export function newerArchive(file: string): GreenroomError {
  const message = `Can't import ${file}: a newer Greenroom wrote it. Nothing was imported. Update Greenroom.`;
  return new GreenroomError('too-new', message);
}
