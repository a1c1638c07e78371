// The webview shows text from models and files, so nothing that it sends is taken on trust.
import * as z from 'zod';
import {
  ITEM_ACTIONS,
  MAX_IMAGE_BYTES,
  MAX_MENTIONS,
  PANEL_ACTIONS,
  REVIEW_ACTIONS,
  type Draft,
  type PanelMessage,
} from '../../protocol';

const id = z.string().max(200);
const path = z.string().max(4096);
const line = z.int().positive();

const dataUrl = z
  .string()
  .max(Math.ceil(MAX_IMAGE_BYTES / 3) * 4 + 100)
  .regex(/^data:image\/(png|jpeg|gif|webp);base64,/);

const mention = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('file'), path, lines: z.tuple([line, line]).optional() }),
  z.object({ kind: z.literal('folder'), path }),
  z.object({ kind: z.literal('problems') }),
  z.object({ kind: z.literal('image'), name: path, dataUrl }),
]);

export const draftSchema = z.object({
  text: z.string(),
  mentions: z.array(mention),
}) satisfies z.ZodType<Draft>;

const message = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), ...shape });

export const panelMessageSchema: z.ZodType<PanelMessage> = z.discriminatedUnion('type', [
  message('ready', {}),
  message('send', {
    draft: draftSchema.refine(({ mentions }) => mentions.length <= MAX_MENTIONS),
    replaces: id.optional(),
  }),
  message('draft', { draft: draftSchema }),
  message('typing', {}),
  message('focusChanged', { focused: z.boolean() }),
  message('suggest', { query: path }),
  message('page', { to: z.enum(['earlier', 'later', 'latest']) }),
  message('do', { action: z.enum(PANEL_ACTIONS) }),
  message('setUp', { provider: id }),
  message('takeBack', { id }),
  message('stopJob', { id }),
  message('item', { id, action: z.enum(ITEM_ACTIONS) }),
  message('review', { id, action: z.enum(REVIEW_ACTIONS), reason: z.string().optional() }),
  message('changes', { id, action: z.enum(['diff', 'undo', 'redo']), path: path.optional() }),
  message('openFile', { path, line: line.optional() }),
  message('openLink', { url: z.url({ protocol: /^https?$/ }) }),
  message('code', { action: z.enum(['copy', 'insert']), text: z.string() }),
]);
