import { labelOf } from '../../core/agent/input';
import type { EntryOf } from '../../core/conversation/entries';
import { endingOf, justWithdrawn, turnAt } from '../../core/conversation/turns';
import type { Workspace } from '../../core/files/workspace';
import type { Session, TurnResult } from '../../core/session/session';
import { asInput, typedMentions } from '../../core/transcript/drafts';
import { refusalFor } from '../../core/transcript/notices';
import { MAX_MENTIONS, type Draft } from '../../protocol';
import type { CurrentConversation, InputBox } from './current-conversation';

/** Starts turns in the current conversation. A message that the model will not see comes back to the input. */
export class Sender {
  /** What came back last. `again` sends it, unless it is in the log and only needs its turn resumed. */
  private returned: { session: Session; draft: Draft; again?: () => Promise<TurnResult> } | undefined;

  constructor(
    private readonly current: CurrentConversation,
    private readonly input: InputBox,
    private readonly workspace: Workspace,
  ) {}

  /** With `original`, it is a new version of that message, and has its attachments too. */
  async send(draft: Draft, original?: EntryOf<'user'>): Promise<TurnResult> {
    const { session } = this.current;
    const frozen = original ? asInput(original, session.conversation.branch).mentions : [];
    const whole = { text: draft.text, mentions: [...frozen, ...draft.mentions] };
    const typed = await typedMentions(this.workspace, draft.text, whole.mentions.map(labelOf));

    this.returned = undefined;
    const mentions = [...draft.mentions, ...typed].slice(0, MAX_MENTIONS);
    const result = await session.send(
      { ...draft, mentions },
      original && { after: original.parent, original },
    );

    if (!result.recorded) this.giveBack(session, whole, () => this.send(draft, original));
    else this.giveBackWithdrawn(session);
    return this.showRefusal(session, result);
  }

  /** Retry and Continue. A withdrawn message is in the turn again, so it leaves the input. */
  async resume(): Promise<void> {
    const { session } = this.current;
    if (this.returned?.session === session && !this.returned.again) this.input.takeOut(this.returned.draft);
    this.returned = undefined;
    this.current.tell(undefined);

    if (this.showRefusal(session, await session.resume()).recorded) this.giveBackWithdrawn(session);
  }

  /** The cause of the last failure has been mended, so what failed goes again. */
  async sendWhatFailed(): Promise<void> {
    const { session } = this.current;
    const { draft, again } = this.returned?.session === session ? this.returned : {};
    if (session.turn) return;

    if (endingOf(turnAt(session.conversation.branch))?.status === 'failed' && !this.current.banner) {
      await this.resume();
    } else if (draft && again && this.input.takeOut(draft)) {
      this.current.tell(undefined);
      await again();
    }
  }

  /** A failure that is in the log shows in the transcript. Any other needs the banner. */
  showRefusal(session: Session, result: TurnResult): TurnResult {
    const { recorded, ending } = result;
    if (!recorded && ending.status === 'failed' && this.current.shows(session)) {
      this.current.tell(refusalFor(ending));
    }
    return result;
  }

  private giveBackWithdrawn(session: Session) {
    const { branch } = session.conversation;
    const inputs = justWithdrawn(branch).map((message) => asInput(message, branch));
    const text = inputs.map((each) => each.text).join('\n');
    if (inputs.length > 0)
      this.giveBack(session, { text, mentions: inputs.flatMap((each) => each.mentions) });
  }

  private giveBack(session: Session, draft: Draft, again?: () => Promise<TurnResult>) {
    if (!this.current.shows(session)) return this.input.hold(session.conversation.id, draft);
    this.returned = { session, draft, again };
    this.input.add(draft, { cameBack: true });
  }
}
