// The wording of the approval dialog. A dialog shows plain text, collapses white space, obeys direction
// characters and scrolls after about 30 lines, so text from the model is marked up and bounded here.
import { t } from '@vscode/l10n';
import type { CommandAction, Effect, ReadAction } from '../../agent/action';

export interface Question {
  message: string;
  detail: string;
  /** The dialog may not show all of the command, so it has to offer a way to read it. */
  long: boolean;
}

/** What fits on a line of the narrowest dialog, in Latin letters. */
const COLUMNS = 56;
/** With every other line at its longest, the detail stays above the fold. */
const COMMAND_ROWS = 12;
const FIRST_LINES = 4;
const LAST_LINES = 2;
const NAMED_FILES = 3;

/** Characters that cannot be seen, piles of accents, and the dialog's own marks, so that none can be forged. */
const HIDDEN = /(?![ \t\n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800⟨⟩│⚠␣⇥]|(?<=\p{M}{2})\p{M}/gu;
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]+/gu;

/** For an editor, which shows spaces, tabs and line breaks well enough by itself. */
export function markHidden(text: string): string {
  const code = (character: string) => (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  return text.replace(HIDDEN, (character) => `⟨U+${code(character).padStart(4, '0')}⟩`);
}

/** `unsaved` holds the labels of the files with unsaved changes. */
export function commandQuestion(action: CommandAction, unsaved: readonly string[]): Question {
  const lines = action.command.split('\n').map(visible);
  const rows = lines.reduce((sum, line) => sum + Math.max(1, Math.ceil(width(line) / COLUMNS)), 0);
  const cut = rows > COMMAND_ROWS;

  const notes = [
    t(
      'Folder: {0}',
      clip(visible(action.folder.label === '.' ? action.folder.path : action.folder.label), 2),
    ),
    ...(action.background ? [t('It keeps running in the background until it is stopped.')] : []),
    ...action.judgement.effects.map((effect) => `⚠ ${describeEffect(effect)}`),
    ...(unsaved.length > 0 ? [`⚠ ${describeUnsaved(unsaved)}`] : []),
  ];
  const warning = t(
    'Only part of this command is shown (lines: {0}, characters: {1}). Choose View… to read it all.',
    lines.length,
    action.command.length,
  );
  const command = (cut ? excerpt(lines) : lines).map((line) => `│ ${line}`).join('\n');

  return {
    message: t('Bread Agent wants to run this command.'),
    detail: [...(cut ? [`⚠ ${warning}`] : []), command, notes.join('\n')].join('\n\n'),
    // Windows shortens a word that is wider than its dialog.
    long: cut || lines.some((line) => line.split(' ').some((word) => word.length > COLUMNS)),
  };
}

export function readQuestion({ target }: ReadAction): Question {
  const notes = [
    ...(target.outside ? [`⚠ ${t('It is outside the workspace.')}`] : []),
    ...(target.secret ? [`⚠ ${t('It may hold keys or passwords.')}`] : []),
    t('What is read is sent to the model and kept in the conversation.'),
  ];
  return {
    message: t('Bread Agent wants to read this path.'),
    // The path and not the label, because a harmless name may be a link.
    detail: `│ ${clip(visible(target.path), COMMAND_ROWS)}\n\n${notes.join('\n')}`,
    long: false,
  };
}

export function describeEffect(effect: Effect): string {
  switch (effect) {
    case 'deletes':
      return t('Deletes files.');
    case 'writes':
      return t('Writes or overwrites files.');
    case 'discards':
      return t('Discards uncommitted work or rewrites history.');
    case 'network':
      return t('Uses the network.');
    case 'admin':
      return t('Runs with administrator rights.');
    case 'outside':
      return t('Names a path outside the workspace.');
    case 'opaque':
      return t('Runs code that Bread Agent cannot read.');
  }
}

function describeUnsaved(labels: readonly string[]): string {
  const named = labels.slice(0, NAMED_FILES).map((label) => clip(visible(label), 0.75));
  const more = labels.length - named.length;
  return more > 0
    ? t('It will not see your unsaved changes in {0} and {1} more.', named.join(', '), more)
    : t('It will not see your unsaved changes in {0}.', named.join(', '));
}

/** One line, in which every character shows. */
function visible(text: string): string {
  return (
    markHidden(text)
      .replaceAll('\n', '⟨U+000A⟩')
      .replaceAll('\t', '⇥')
      .replace(/ {2,}|^ | $/g, (spaces) => '␣'.repeat(spaces.length))
      // Hebrew and Arabic would otherwise pull the operators between them into their own order.
      .replace(RIGHT_TO_LEFT, '$&\u200e')
  );
}

/** The start and the end, which is where something would be slipped in. */
function excerpt(lines: string[]): string[] {
  if (lines.length <= FIRST_LINES + LAST_LINES) {
    return lines.map((line) => clip(line, Math.floor(COMMAND_ROWS / lines.length)));
  }
  return [...lines.slice(0, FIRST_LINES), '⟨…⟩', ...lines.slice(-LAST_LINES)].map((line) => clip(line, 1.5));
}

function clip(line: string, rows: number): string {
  const room = rows * COLUMNS;
  if (width(line) <= room) return line;

  let kept = Math.floor(room / 2) - 3;
  while (width(line.slice(0, kept) + line.slice(-kept)) > room - 5) kept--;
  return `${line.slice(0, kept)}⟨…⟩${line.slice(-kept)}`.toWellFormed();
}

/** Generous: in a proportional font, W and M are about as wide as Chinese characters. */
function width(text: string): number {
  return text.length + (text.match(/[^ -~]|[WM@]/g)?.length ?? 0);
}
