// Review in the editor: each changed file shows its changes in place, to be kept or undone one by one.
import { basename } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import * as v from 'valibot';
import * as vscode from 'vscode';
import { commands, l10n, window, workspace } from 'vscode';
import type { Direction } from '../../core/conversation/entries';
import { describeChange, isFolderAlone, isGenerated } from '../../core/conversation/file-change';
import { realPath } from '../../core/files/paths';
import type { Session } from '../../core/session/session';
import type { Sessions } from '../../core/session/sessions';
import { filesOf, type Selection } from '../../core/session/turn-changes';
import { readAs } from '../../core/text/json';
import type { ReviewedChange } from '../../core/undo/review';
import { openDocument, uriOf } from '../editor/documents';
import type { ReadOnlyDocuments } from '../read-only-documents';
import { closeTabs, openDiff, type Sides } from './diff-editor';
import { lensesFor, Marks } from './marks';
import { PendingReview } from './pending-review';
import { restore, showOutcome } from './restoring';

/** A file without its open changes. It is the left side of their diff, and where a deleted file is reviewed. */
const BASELINE = 'bread-before';

/** Typing redraws once it pauses. */
const REDRAW_MILLISECONDS = 100;

/** The editor usually takes in a write to its file within 200 ms. */
const RELOAD_MILLISECONDS = 2000;

const MAX_DIFFS = 200;

const targetSchema = v.object({ path: v.string(), id: v.string() });

export class EditorReview implements vscode.Disposable {
  private readonly pending: PendingReview;
  private readonly marks = new Marks();
  private readonly status = window.createStatusBarItem('bread.review', vscode.StatusBarAlignment.Left);
  private readonly lensesChanged = new vscode.EventEmitter<void>();
  private readonly baselineChanged = new vscode.EventEmitter<vscode.Uri>();
  private readonly registration: vscode.Disposable;
  private redrawing: NodeJS.Timeout | undefined;
  /** Keys pressed in quick succession act in order, each on the file as the last one left it. */
  private acting: Promise<unknown> = Promise.resolve();
  /** The last Undo keeps its Redo lens after the review is over, until the user moves on. */
  private lingering: string | undefined;

  constructor(
    sessions: Sessions,
    private readonly documents: ReadOnlyDocuments,
    state: vscode.Memento,
  ) {
    const pending = (this.pending = new PendingReview(sessions, state));
    const register = (name: string, run: (argument: unknown) => unknown) =>
      commands.registerCommand(
        name,
        (argument: unknown) => (this.acting = this.acting.catch(() => undefined).then(() => run(argument))),
      );
    const forget = ({ uri }: vscode.TextDocument) =>
      uri.scheme === 'file' && pending.session && pending.forget(realPath(uri.fsPath));

    this.status.name = l10n.t('Bread Agent: Changes to Review');
    this.status.command = 'bread.reviewChanges';
    this.registration = vscode.Disposable.from(
      pending,
      this.marks,
      this.status,
      register('bread.nextChange', () => this.step(1)),
      register('bread.previousChange', () => this.step(-1)),
      register('bread.keepChange', (target) => this.decide('keep', target)),
      register('bread.undoChange', (target) => this.decide('undo', target)),
      register('bread.redoChange', (target) => this.redo(target)),
      register('bread.showChange', (target) => this.showChange(target)),
      register('bread.keepFile', (uri) => this.decideFile('keep', uri)),
      register('bread.undoFile', (uri) => this.decideFile('undo', uri)),
      register('bread.keepAll', () => pending.end()),
      register('bread.reviewChanges', () => this.showOpen()),

      vscode.languages.registerCodeLensProvider([{ scheme: 'file' }, { scheme: BASELINE }], {
        onDidChangeCodeLenses: this.lensesChanged.event,
        provideCodeLenses: async ({ uri }) => {
          const file = await this.fileAt(uri);
          const shown = file && (file.path === this.lingering || (await pending.openChanges()).length > 0);
          return shown ? lensesFor(file) : [];
        },
      }),
      workspace.registerTextDocumentContentProvider(BASELINE, {
        onDidChange: this.baselineChanged.event,
        provideTextDocumentContent: async ({ query }) =>
          (await pending.look(query))?.baseline ?? (await workspace.openTextDocument(uriOf(query))).getText(),
      }),

      pending.onDidChange(() => this.redrawSoon()),
      workspace.onDidChangeTextDocument(({ document }) => forget(document)),
      workspace.onDidOpenTextDocument(forget),
      workspace.onDidCloseTextDocument(forget),
      window.onDidChangeVisibleTextEditors(() => {
        this.lingering = undefined;
        if (pending.session) this.redrawSoon();
      }),
    );
    pending.load();
  }

  /** Shows one file of a turn, or all. What is no longer under review is shown as the turn left it. */
  async show(session: Session, turn: string, path?: string): Promise<void> {
    const open = (await this.pending.openChanges()).filter((change) => change.turn === turn);
    const first = open.find((change) => change.path === path);
    if (first) return this.reveal(first);

    const all = filesOf(session, turn);
    const readable = all.filter(({ change }) => !isGenerated(change.label) && !isFolderAlone(change));
    const files = path
      ? all.filter(({ change }) => change.path === path)
      : readable.length > 0
        ? readable
        : all;
    const sides = files.slice(0, MAX_DIFFS).map(async (file): Promise<Sides> => {
      const { path, label } = file.change;
      const live = open.find((change) => change.path === path);
      if (live) return liveSides(live);

      const { before, after } = await file.texts();
      const { change } = describeChange(file.change);
      const side = (text: string, absent: boolean) =>
        absent && files.length > 1 ? undefined : this.documents.uri(label, text);
      return {
        name: uriOf(path),
        before: side(before, change === 'created'),
        after: side(after, change === 'deleted'),
      };
    });
    const title = path ? l10n.t('{0} (Before ↔ After)', basename(path)) : l10n.t("Bread's Changes");
    await openDiff(title, await Promise.all(sides));
  }

  dispose(): void {
    clearTimeout(this.redrawing);
    this.registration.dispose();
  }

  private async showOpen(): Promise<void> {
    const files = new Map(
      (await this.pending.openChanges()).map((change) => [change.path, liveSides(change)]),
    );
    if (files.size === 0) return sayDone();
    await openDiff(l10n.t("Bread's Changes"), [...files.values()]);
  }

  private async showChange(target: unknown): Promise<void> {
    const change = await this.changeAt(target);
    if (!change) return;
    const selection = new vscode.Range(change.start, 0, change.start, 0);
    await openDiff(l10n.t('{0} (Before ↔ After)', basename(change.path)), [liveSides(change)], { selection });
  }

  /** To the next or the previous open change, through all the files and round again. */
  private async step(by: 1 | -1, from = cursor()): Promise<void> {
    const { paths } = this.pending;
    const here = paths.indexOf(from?.path ?? '');
    const beyond = ({ path, start }: ReviewedChange) =>
      from && here >= 0 && (paths.indexOf(path) - here || start - from.line) * by > 0;

    const open = await this.pending.openChanges();
    const ordered = by > 0 ? open : open.reverse();
    // A change at the very end of a file starts on a line that the cursor cannot reach.
    const atEnd = ({ path, start }: ReviewedChange) => path === from?.path && from.last && start > from.line;
    const next = ordered.find((change) => beyond(change) && !atEnd(change)) ?? ordered[0];
    await (next ? this.reveal(next) : sayDone());
  }

  private async reveal(change: ReviewedChange): Promise<void> {
    const editor = await window.showTextDocument(placeOf(change));
    const at = editor.document.validatePosition(new vscode.Position(change.start, 0));
    editor.selection = new vscode.Selection(at, at);
    editor.revealRange(
      new vscode.Range(at, new vscode.Position(change.end, 0)),
      vscode.TextEditorRevealType.InCenterIfOutsideViewport,
    );
  }

  /** A key acts at the cursor and moves on. Where there is no change to act on, it only goes to one. */
  private async decide(choice: 'keep' | 'undo', target: unknown): Promise<void> {
    const change = await this.changeAt(target);
    const byKey = !readAs(targetSchema, target);
    if (!change) return byKey ? this.step(1) : undefined;

    const done = await this.settle(choice, [change]);
    if (byKey && done) await this.step(1, { path: change.path, line: change.start - 1, last: false });
  }

  private async decideFile(choice: 'keep' | 'undo', uri: unknown): Promise<void> {
    const file = await this.fileAt(uri instanceof vscode.Uri ? uri : window.activeTextEditor?.document.uri);
    await this.settle(choice, file?.changes.filter(({ undone }) => !undone) ?? []);
  }

  /** Takes changes of one file. False if an Undo did not happen. */
  private async settle(choice: 'keep' | 'undo', changes: readonly ReviewedChange[]): Promise<boolean> {
    if (choice === 'keep') this.pending.keep(changes);
    for (const turn of choice === 'undo' ? new Set(changes.map((change) => change.turn)) : []) {
      if (!(await this.restore('undo', selectionOf(changes.filter((change) => change.turn === turn)))))
        return false;
    }
    const deleted = changes.find(({ kind }) => kind === 'deleted');
    if (deleted)
      await closeTabs(
        ({ input }) => input instanceof vscode.TabInputText && input.uri.query === deleted.path,
      );
    return true;
  }

  private async redo(target: unknown): Promise<void> {
    const change = readAs(targetSchema, target) && (await this.changeAt(target));
    await this.restore('redo', change ? selectionOf([change]) : { kind: 'next' });
  }

  /** Resolves once the editor shows the result, so that the cursor can be put by it. */
  private async restore(direction: Direction, selection: Selection): Promise<boolean> {
    const { session } = this.pending;
    if (!session) return (sayDone(), false);

    const versions = new Map(workspace.textDocuments.map((document) => [document, document.version]));
    const { told, paths = [] } = await restore(this.documents, session, direction, selection);
    if (told.level !== 'info' || paths.length === 0) showOutcome(told);
    const document = 'hunks' in selection && selection.hunks && paths[0] && openDocument(uriOf(paths[0]));
    if (document && document.version === versions.get(document)) await reloadOf(document);
    this.lingering = paths[0];
    return paths.length > 0;
  }

  /** The change that a lens or a link names, or else the open one at the cursor. */
  private async changeAt(target: unknown): Promise<ReviewedChange | undefined> {
    const [named, at] = [readAs(targetSchema, target), cursor()];
    this.pending.forget((named ?? at)?.path ?? '');
    const file = named ? this.pending.look(named.path) : this.fileAt(window.activeTextEditor?.document.uri);
    const { changes = [] } = (await file) ?? {};
    if (named || !at) return changes.find(({ id }) => id === named?.id);

    return changes.find(
      ({ kind, start, end, undone }) =>
        !undone && (kind !== 'hunk' || (start <= at.line ? at.line < Math.max(end, start + 1) : at.last)),
    );
  }

  private async fileAt(uri: vscode.Uri | undefined) {
    const file = uri && this.pending.session && (await this.pending.look(pathOf(uri)));
    const deleted = file?.changes.some(({ kind }) => kind === 'deleted');
    return (uri?.scheme === BASELINE) === deleted ? file : undefined;
  }

  private redrawSoon(): void {
    clearTimeout(this.redrawing);
    this.redrawing = setTimeout(() => void this.redraw(), REDRAW_MILLISECONDS);
  }

  private async redraw(): Promise<void> {
    const open = await this.pending.openChanges();
    for (const editor of window.visibleTextEditors)
      this.marks.draw(editor, await this.fileAt(editor.document.uri));
    this.lensesChanged.fire();
    for (const { uri } of workspace.textDocuments)
      if (uri.scheme === BASELINE) this.baselineChanged.fire(uri);

    const places = new Map(open.map((change) => [change.path, placeOf(change)]));
    void commands.executeCommand('setContext', 'bread.reviewing', open.length > 0);
    void commands.executeCommand('setContext', 'bread.reviewedFiles', [...places.values()]);
    void commands.executeCommand('setContext', 'bread.canRedoChange', open.length > 0 || !!this.lingering);

    const text =
      open.length === 1 ? l10n.t('1 change to review') : l10n.t('{0} changes to review', open.length);
    const links = `[${l10n.t('Next Change')}](command:bread.nextChange) · [${l10n.t('Keep All')}](command:bread.keepAll)`;
    this.status.text = `$(diff-multiple) ${text}`;
    this.status.tooltip = Object.assign(new vscode.MarkdownString(links), { isTrusted: true });
    this.status[open.length > 0 ? 'show' : 'hide']();
  }
}

const baselineOf = (path: string) => vscode.Uri.file(path).with({ scheme: BASELINE, query: path });

const placeOf = ({ kind, path }: ReviewedChange) => (kind === 'deleted' ? baselineOf(path) : uriOf(path));

const pathOf = ({ scheme, query, fsPath }: vscode.Uri) =>
  scheme === BASELINE ? query : scheme === 'file' ? realPath(fsPath) : '';

/** The right side is the file itself, so that it can be edited there. */
function liveSides({ kind, path }: ReviewedChange): Sides {
  const name = uriOf(path);
  return {
    name,
    before: kind === 'created' ? undefined : baselineOf(path),
    after: kind === 'deleted' ? undefined : name,
  };
}

function selectionOf(changes: readonly ReviewedChange[]): Selection {
  const { turn = '', path, kind } = changes[0] ?? {};
  return {
    kind: 'turn',
    turn,
    path,
    hunks: kind === 'hunk' ? changes.flatMap(({ hunk }) => hunk ?? []) : undefined,
  };
}

function cursor() {
  const { document, selection } = window.activeTextEditor ?? {};
  const line = selection?.active.line ?? 0;
  return document && { path: pathOf(document.uri), line, last: line === document.lineCount - 1 };
}

async function reloadOf(document: vscode.TextDocument): Promise<void> {
  const reloaded = new AbortController();
  const listening = workspace.onDidChangeTextDocument(
    (event) => event.document === document && reloaded.abort(),
  );
  await delay(RELOAD_MILLISECONDS, undefined, { signal: reloaded.signal }).catch(() => undefined);
  listening.dispose();
}

function sayDone(): void {
  window.setStatusBarMessage(l10n.t('No change is left to review.'), 5_000);
}
