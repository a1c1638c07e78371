import { type Decode, outputDecoder, systemEncoding } from './code-page';
import { commandEnvironment, userEnvironment, withoutPrivate } from './environment';
import { Execution } from './execution';
import { findShell, type Shell } from './find-shell';
import { programLaunch, shellLaunch } from './launch';
import { ProcessTrees } from './process-trees';
import { waitUpTo } from './wait-up-to';

/** What to run: a command for the shell, or in the shell-free mode a program and its arguments. */
export type Runnable = { shell: Shell; command: string } | { words: string[] };

/** Starts commands for one window. It touches nothing until it is first used. */
export class Runner {
  private readonly env: NodeJS.ProcessEnv;
  private readonly trees: ProcessTrees;
  private found: Promise<Shell | undefined> | undefined;
  private surroundings: Promise<{ env: NodeJS.ProcessEnv; decode: Decode }> | undefined;

  /** `hiddenVariables` hold API keys, and reach no child. */
  constructor(
    env: NodeJS.ProcessEnv,
    private readonly hiddenVariables: readonly string[],
  ) {
    this.env = withoutPrivate(env, hiddenVariables);
    this.trees = new ProcessTrees(this.env);
  }

  shell(): Promise<Shell | undefined> {
    return (this.found ??= findShell(process.platform, this.env));
  }

  /** Reads the user's rc files, once. Calling it early hides their time behind the approval. */
  warmUp() {
    return (this.surroundings ??= userEnvironment(this.env, this.trees).then(async (own) => {
      // An rc file may export the keys again.
      const env = commandEnvironment(own, this.hiddenVariables);
      return { env, decode: await outputDecoder(await systemEncoding(env)) };
    }));
  }

  /** Starts nothing, and gives undefined, once `signal` has aborted. */
  async start(runnable: Runnable, cwd: string, signal: AbortSignal): Promise<Execution | undefined> {
    const surroundings = await waitUpTo(Infinity, this.warmUp(), signal);
    if (!surroundings) return undefined;

    const place = { cwd, env: surroundings.env, platform: process.platform };
    const launch =
      'words' in runnable
        ? await programLaunch(runnable.words, place)
        : shellLaunch(runnable.shell, runnable.command, place);
    return signal.aborted ? undefined : new Execution(launch, this.trees, surroundings.decode);
  }

  dispose(): void {
    this.trees.dispose();
  }
}
