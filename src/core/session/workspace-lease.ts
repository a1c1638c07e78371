import { unlessAborted } from '../agent/abort';

/** Lets one turn at a time change the workspace, so that Undo knows whose change is whose. */
export class WorkspaceLease {
  private held: { by: AbortSignal; released: Promise<void>; release: () => void } | undefined;

  /** A turn is known by its signal, and may claim as often as it likes. */
  async claim(turn: AbortSignal, onWait: () => void): Promise<void> {
    while (this.held && this.held.by !== turn) {
      onWait();
      await unlessAborted(this.held.released, turn);
    }

    let release = () => undefined as unknown;
    const released = new Promise<void>((resolve) => (release = resolve));
    this.held ??= { by: turn, released, release };
  }

  release(turn: AbortSignal): void {
    if (this.held?.by !== turn) return;
    this.held.release();
    this.held = undefined;
  }
}
