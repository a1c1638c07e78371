// What a conversation's log holds. This is a stored format: docs/history.md describes it, and a
// change that an older reader would misread needs a new FORMAT_VERSION and a migration.
import { randomUUID } from 'node:crypto';
import * as v from 'valibot';
import { fileChangeSchema } from './file-change';

export const FORMAT_VERSION = 1;

export const headerSchema = v.object({
  type: v.literal('header'),
  version: v.number(),
  workspace: v.array(v.string()),
  title: v.string(),
  time: v.number(),
});

const attachmentSchema = v.variant('kind', [
  v.object({ kind: v.literal('text'), label: v.string(), text: v.string() }),
  v.object({ kind: v.literal('image'), label: v.string(), dataUrl: v.string() }),
]);

/** A file as the model last saw it. A different `stamp` means that it has changed since. */
const seenFileSchema = v.object({ path: v.string(), label: v.string(), stamp: v.string() });

const toolCallSchema = v.object({
  id: v.string(),
  name: v.string(),
  /** As the model wrote them, so not always JSON. */
  arguments: v.string(),
  /** The reply ended inside this call. It never runs. */
  cut: v.optional(v.literal(true)),
  opaque: v.optional(v.unknown()),
});

const usageSchema = v.object({
  /** Includes `cachedInput`. */
  input: v.number(),
  cachedInput: v.number(),
  output: v.number(),
  cost: v.optional(v.object({ amount: v.number(), currency: v.string() })),
});

const replySchema = v.object({
  text: v.string(),
  reasoning: v.string(),
  calls: v.array(toolCallSchema),
  /** `length`: the output limit cut it. `stopped`: Bread or the user did. */
  finish: v.picklist(['complete', 'length', 'stopped']),
  /** Who wrote it. Reasoning and opaque fields go back only there. */
  origin: v.object({ endpoint: v.string(), model: v.string() }),
  /** What the endpoint wants back, such as signatures. Only the model that wrote it reads it. */
  opaque: v.optional(v.unknown()),
  usage: v.optional(usageSchema),
});

const endingSchema = v.variant('status', [
  v.object({ status: v.literal('done') }),
  v.object({ status: v.literal('stopped') }),
  v.object({ status: v.literal('paused'), message: v.string() }),
  v.object({ status: v.literal('failed'), kind: v.string(), message: v.string() }),
]);

const place = { id: v.string(), parent: v.nullable(v.string()), time: v.number() };

export const entrySchema = v.variant('type', [
  v.object({
    ...place,
    type: v.literal('user'),
    text: v.string(),
    attachments: v.optional(v.array(attachmentSchema)),
    seen: v.optional(v.array(seenFileSchema)),
    /** Typed during a turn, which it joins instead of starting one. */
    queued: v.optional(v.literal(true)),
    /** It was sent in VS Code's Chat, which does not show the panel's messages. */
    face: v.optional(v.literal('chat')),
  }),
  // What Bread tells the model. The latest note on a topic is the one in force.
  v.object({ ...place, type: v.literal('note'), topic: v.string(), text: v.string() }),
  v.object({ ...place, type: v.literal('assistant'), ...replySchema.entries }),
  v.object({
    ...place,
    type: v.literal('result'),
    /** The id of the assistant entry, a dot, and the call's position in it. */
    call: v.string(),
    status: v.picklist(['ok', 'failed', 'denied', 'blocked', 'stopped']),
    /** For the model. */
    text: v.string(),
    /** For the user, in one line. */
    summary: v.string(),
    diff: v.optional(v.string()),
    seen: v.optional(v.array(seenFileSchema)),
    changes: v.optional(v.array(fileChangeSchema)),
    /** For the user: what this call may have changed that Undo cannot put back. */
    untracked: v.optional(v.array(v.string())),
  }),
  v.object({ ...place, type: v.literal('end'), ending: endingSchema }),
  // The user chose Retry or Continue: the turn goes on after its end.
  v.object({ ...place, type: v.literal('resume') }),
  v.object({
    ...place,
    type: v.literal('summary'),
    text: v.string(),
    /** The first entry that is still sent as it is; null when the summary covers them all. */
    keptFrom: v.nullable(v.string()),
    usage: v.optional(usageSchema),
  }),
  v.object({
    ...place,
    type: v.literal('restore'),
    direction: v.picklist(['undo', 'redo']),
    /** The id of the user entry that began the turn. */
    turn: v.string(),
    files: v.array(v.object({ path: v.string(), label: v.string() })),
  }),
]);

export type Header = v.InferOutput<typeof headerSchema>;
export type Attachment = v.InferOutput<typeof attachmentSchema>;
export type SeenFile = v.InferOutput<typeof seenFileSchema>;
export type ToolCall = v.InferOutput<typeof toolCallSchema>;
export type Usage = v.InferOutput<typeof usageSchema>;
export type Reply = v.InferOutput<typeof replySchema>;
export type Ending = v.InferOutput<typeof endingSchema>;
export type Entry = v.InferOutput<typeof entrySchema>;
export type EntryOf<Type extends Entry['type']> = Extract<Entry, { type: Type }>;

export type Direction = EntryOf<'restore'>['direction'];

/** An entry before the log gives it its place. */
export type Draft<E = Entry> = E extends Entry ? Omit<E, keyof typeof place> : never;

/** Endpoints reuse call ids, so the log names a call by where it stands. */
export const callKey = (replyId: string, index: number) => `${replyId}.${index}`;

/** Sixteen hex digits. Unlike `randomBytes`, `randomUUID` does not ask the system each time. */
export const newId = () => randomUUID().slice(-17).replace('-', '');
