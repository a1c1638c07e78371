// The webview shows text from models and files, so nothing that it sends is taken on trust.
import * as v from 'valibot';
import {
  CHANGES_ACTIONS,
  ITEM_ACTIONS,
  MAX_MENTIONS,
  PANEL_ACTIONS,
  REVIEW_ACTIONS,
  type Draft,
  type PanelMessage,
} from '../../protocol';

/** The page scales a pasted image far below this. One that comes back from an older message may be this large. */
const MAX_DATA_URL = 8_000_000;

const id = v.pipe(v.string(), v.maxLength(200));
const path = v.pipe(v.string(), v.maxLength(4096));
const line = v.pipe(v.number(), v.safeInteger(), v.gtValue(0));

const dataUrl = v.pipe(
  v.string(),
  v.maxLength(MAX_DATA_URL),
  v.regex(/^data:image\/(png|jpeg|gif|webp);base64,/),
);

const mention = v.variant('kind', [
  v.object({ kind: v.literal('file'), path, lines: v.optional(v.tuple([line, line])) }),
  v.object({ kind: v.literal('folder'), path }),
  v.object({ kind: v.literal('problems') }),
  v.object({ kind: v.literal('image'), name: path, dataUrl }),
  v.object({ kind: v.literal('text'), label: path, text: v.string() }),
]);

export const draftSchema = v.object({
  text: v.string(),
  mentions: v.array(mention),
}) satisfies v.GenericSchema<Draft>;

const message = <Type extends string, Shape extends v.ObjectEntries>(type: Type, shape: Shape) =>
  v.object({ type: v.literal(type), ...shape });

export const panelMessageSchema: v.GenericSchema<PanelMessage> = v.variant('type', [
  message('ready', {}),
  message('send', {
    draft: v.pipe(
      draftSchema,
      v.check(({ mentions }) => mentions.length <= MAX_MENTIONS),
    ),
    edit: v.optional(v.object({ id, keeps: v.array(v.number()) })),
  }),
  message('draft', { draft: draftSchema }),
  message('typing', {}),
  message('focusChanged', { focused: v.boolean() }),
  message('suggest', { query: path }),
  message('listCommands', {}),
  message('page', { to: v.picklist(['earlier', 'later', 'latest']) }),
  message('do', { action: v.picklist(PANEL_ACTIONS) }),
  message('setUp', { provider: id }),
  message('takeBack', { id }),
  message('stopJob', { id }),
  message('item', { id, action: v.picklist(ITEM_ACTIONS) }),
  message('review', { id, action: v.picklist(REVIEW_ACTIONS), reason: v.optional(v.string()) }),
  message('changes', { turn: id, action: v.picklist(CHANGES_ACTIONS), path: v.optional(path) }),
  message('openFile', { path, line: v.optional(line) }),
  message('openLink', { url: v.pipe(v.string(), v.url(), v.regex(/^https?:/i)) }),
  message('code', { action: v.picklist(['copy', 'insert']), text: v.string() }),
]);
