// What a conversation's log holds. This is a stored format: docs/history.md describes it, and a
// change that an older reader would misread needs a new FORMAT_VERSION and a migration.
import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { fileChangeSchema } from './file-change';

export const FORMAT_VERSION = 1;

export const headerSchema = z.object({
  type: z.literal('header'),
  version: z.number(),
  workspace: z.array(z.string()),
  title: z.string(),
  time: z.number(),
});

const attachmentSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('text'), label: z.string(), text: z.string() }),
  z.object({ kind: z.literal('image'), label: z.string(), dataUrl: z.string() }),
]);

/** A file as the model last saw it. A different `stamp` means that it has changed since. */
const seenFileSchema = z.object({ path: z.string(), label: z.string(), stamp: z.string() });

const toolCallSchema = z.object({
  id: z.string(),
  name: z.string(),
  /** As the model wrote them, so not always JSON. */
  arguments: z.string(),
  /** The reply ended inside this call. It never runs. */
  cut: z.literal(true).optional(),
  opaque: z.unknown().optional(),
});

const usageSchema = z.object({
  /** Includes `cachedInput`. */
  input: z.number(),
  cachedInput: z.number(),
  output: z.number(),
  cost: z.object({ amount: z.number(), currency: z.string() }).optional(),
});

const replySchema = z.object({
  text: z.string(),
  reasoning: z.string(),
  calls: z.array(toolCallSchema),
  /** `length`: the output limit cut it. `stopped`: Bread or the user did. */
  finish: z.enum(['complete', 'length', 'stopped']),
  /** Who wrote it. Reasoning and opaque fields go back only there. */
  origin: z.object({ endpoint: z.string(), model: z.string() }),
  /** What the endpoint wants back, such as signatures. Only the model that wrote it reads it. */
  opaque: z.unknown().optional(),
  usage: usageSchema.optional(),
});

const endingSchema = z.discriminatedUnion('status', [
  z.object({ status: z.literal('done') }),
  z.object({ status: z.literal('stopped') }),
  z.object({ status: z.literal('paused'), message: z.string() }),
  z.object({ status: z.literal('failed'), kind: z.string(), message: z.string() }),
]);

const place = { id: z.string(), parent: z.string().nullable(), time: z.number() };

export const entrySchema = z.discriminatedUnion('type', [
  z.object({
    ...place,
    type: z.literal('user'),
    text: z.string(),
    attachments: z.array(attachmentSchema).optional(),
    seen: z.array(seenFileSchema).optional(),
    /** Typed during a turn, which it joins instead of starting one. */
    queued: z.literal(true).optional(),
    /** It was sent in VS Code's Chat, which does not show the panel's messages. */
    face: z.literal('chat').optional(),
  }),
  // What Bread tells the model. The latest note on a topic is the one in force.
  z.object({ ...place, type: z.literal('note'), topic: z.string(), text: z.string() }),
  z.object({ ...place, type: z.literal('assistant'), ...replySchema.shape }),
  z.object({
    ...place,
    type: z.literal('result'),
    /** The id of the assistant entry, a dot, and the call's position in it. */
    call: z.string(),
    status: z.enum(['ok', 'failed', 'denied', 'blocked', 'stopped']),
    /** For the model. */
    text: z.string(),
    /** For the user, in one line. */
    summary: z.string(),
    diff: z.string().optional(),
    seen: z.array(seenFileSchema).optional(),
    changes: z.array(fileChangeSchema).optional(),
    /** For the user: what this call may have changed that Undo cannot put back. */
    untracked: z.array(z.string()).optional(),
  }),
  z.object({ ...place, type: z.literal('end'), ending: endingSchema }),
  // The user chose Retry or Continue: the turn goes on after its end.
  z.object({ ...place, type: z.literal('resume') }),
  z.object({
    ...place,
    type: z.literal('summary'),
    text: z.string(),
    /** The first entry that is still sent as it is; null when the summary covers them all. */
    keptFrom: z.string().nullable(),
    usage: usageSchema.optional(),
  }),
  z.object({
    ...place,
    type: z.literal('restore'),
    direction: z.enum(['undo', 'redo']),
    /** The id of the user entry that began the turn. */
    turn: z.string(),
    files: z.array(z.object({ path: z.string(), label: z.string() })),
  }),
]);

export type Header = z.infer<typeof headerSchema>;
export type Attachment = z.infer<typeof attachmentSchema>;
export type SeenFile = z.infer<typeof seenFileSchema>;
export type ToolCall = z.infer<typeof toolCallSchema>;
export type Usage = z.infer<typeof usageSchema>;
export type Reply = z.infer<typeof replySchema>;
export type Ending = z.infer<typeof endingSchema>;
export type Entry = z.infer<typeof entrySchema>;
export type EntryOf<Type extends Entry['type']> = Extract<Entry, { type: Type }>;

/** An entry before the log gives it its place. */
export type Draft<E = Entry> = E extends Entry ? Omit<E, keyof typeof place> : never;

/** Endpoints reuse call ids, so the log names a call by where it stands. */
export const callKey = (replyId: string, index: number) => `${replyId}.${index}`;

export const newId = () => randomBytes(8).toString('hex');
