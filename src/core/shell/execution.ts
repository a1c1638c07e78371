import { spawn } from 'node:child_process';
import os from 'node:os';
import { Capture, type Captured } from './capture';
import { type Decode, decoderFor } from './code-page';
import type { Launch } from './launch';
import type { ProcessTree, ProcessTrees } from './process-trees';
import { plainText } from './terminal-text';
import { waitUpTo } from './wait-up-to';

/** This much of each end of the output is kept. It bounds memory, and the file that the model can read. */
const KEPT_BYTES = 512 * 1024;
/** Live output goes out in batches, with at most this much of each end: a terminal draws only a few MB a second. */
const LIVE_BYTES = 16 * 1024;
const LIVE_INTERVAL_MS = 100;
/** After a command ends, its last output is still on the way. A pipe that stays open longer has another writer. */
export const DRAIN_MS = 500;

/** `user` is Stop, Ctrl+C or closing the terminal. */
export type StopCause = 'user' | 'model' | 'timeout';

export type CommandEnding = { seconds: number } & (
  | { kind: 'exited'; code: number; signal?: string }
  | { kind: 'stopped'; cause: StopCause }
  | { kind: 'unstarted'; reason: string }
);

/** One running command, with everything that it starts. */
export class Execution {
  /** Settles when the command itself has ended. What it put in the background may still be running. */
  readonly exited: Promise<CommandEnding>;
  /** Settles when nothing is left that could write to the output. */
  readonly closed: Promise<CommandEnding>;
  /** Receives output as it comes, with its escape sequences. */
  onOutput: (output: string) => void = () => undefined;

  private readonly kept = new Capture(KEPT_BYTES);
  private readonly live = new Capture(LIVE_BYTES);
  private readonly child;
  private readonly tree: ProcessTree;
  private liveTimer: NodeJS.Timeout | undefined;
  private stopping: { cause: StopCause; done: Promise<void> } | undefined;
  private open = true;

  constructor(
    { file, args, options, input }: Launch,
    trees: ProcessTrees,
    private readonly decode: Decode,
  ) {
    const mark = trees.newMark();
    const child = spawn(file, args, {
      ...options,
      env: { ...options.env, ...mark },
      // A session of its own has no terminal to prompt on, and can be ended as a group.
      detached: process.platform !== 'win32',
      windowsHide: true,
    });
    this.child = child;
    this.tree = trees.follow(child, mark);

    const started = performance.now();
    const ending = (code: number | null, signal: NodeJS.Signals | null): CommandEnding => {
      const seconds = (performance.now() - started) / 1000;
      if (this.stopping) return { kind: 'stopped', cause: this.stopping.cause, seconds };
      if (signal) return { kind: 'exited', code: 128 + os.constants.signals[signal], signal, seconds };
      return { kind: 'exited', code: code ?? 1, seconds };
    };
    const unstarted = new Promise<CommandEnding>((resolve) => {
      child.on('error', ({ message }) => resolve({ kind: 'unstarted', reason: message, seconds: 0 }));
    });
    const on = (event: 'exit' | 'close') =>
      new Promise<CommandEnding>((resolve) => {
        child.on(event, (...how: Parameters<typeof ending>) => resolve(ending(...how)));
      });
    this.exited = Promise.race([unstarted, on('exit')]);
    this.closed = Promise.race([unstarted, on('close')]).finally(async () => {
      await this.stopping?.done;
      this.open = false;
      this.flush();
    });

    // A command that ends without reading its input is no fault.
    child.stdin.on('error', () => undefined).end(input);
    // As strings, spent chunks are collected at once. As Buffers, 40 MB of them pile up first.
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('latin1').on('data', (chunk: string) => this.receive(chunk));
    }
  }

  get running(): boolean {
    return this.open;
  }

  /** Ends the whole process tree. */
  async stop(cause: StopCause): Promise<void> {
    if (this.open) this.stopping ??= { cause, done: this.endTree() };
    await this.closed;
  }

  /** The output since the last call, as plain text. */
  async takeOutput(): Promise<string> {
    const captured = this.kept.take(this.open);
    const decode = await decoderFor(Buffer.concat([captured.start, captured.end]), this.decode);
    return plainText(textOf(captured, decode));
  }

  private async endTree(): Promise<void> {
    await this.tree.end();
    // A process out of our reach, such as one of root's, must not keep the call waiting.
    void waitUpTo(DRAIN_MS, this.closed).then(() => {
      this.child.stdout.destroy();
      this.child.stderr.destroy();
    });
  }

  private receive(chunk: string): void {
    this.kept.add(chunk);
    this.live.add(chunk);
    this.liveTimer ??= setTimeout(() => this.flush(), LIVE_INTERVAL_MS);
  }

  private flush(): void {
    clearTimeout(this.liveTimer);
    this.liveTimer = undefined;
    const output = textOf(this.live.take(this.open), this.decode);
    if (output) this.onOutput(output);
  }
}

function textOf({ start, omitted, end }: Captured, decode: Decode): string {
  return omitted ? `${decode(start)}\n[… ${omitted} bytes left out …]\n${decode(end)}` : decode(start);
}
