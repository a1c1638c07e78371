import { endingForUser } from './endings';
import type { Execution } from './execution';
import type { Terminals } from './terminal';

/** Each has a terminal and holds up to 1 MB of output. More at once is a model in a loop. */
export const MAX_RUNNING_JOBS = 8;
/** Ended jobs that can still be read. */
const MAX_ENDED_JOBS = 8;

export interface Job {
  id: string;
  command: string;
  execution: Execution;
}

/** The window's background jobs. They outlast their turn, and Stop does not reach them. */
export class Jobs {
  private readonly jobs = new Map<string, Job>();
  private readonly listeners = new Set<() => void>();
  private count = 0;

  constructor(private readonly terminals: Terminals) {}

  add(execution: Execution, command: string, folder: string): Job {
    const ended = [...this.jobs.values()].filter((job) => !job.execution.running);
    for (const { id } of ended.slice(0, -MAX_ENDED_JOBS)) this.jobs.delete(id);

    const job = { id: `job${++this.count}`, command, execution };
    const view = this.terminals.open({
      command,
      folder,
      job: job.id,
      interrupt: () => void this.stop(job.id),
    });
    execution.onOutput = (output) => view.write(output);
    void execution.closed.then((ending) => {
      view.end(endingForUser(ending));
      this.changed();
    });

    this.jobs.set(job.id, job);
    this.changed();
    return job;
  }

  get(id: string): Job | undefined {
    return this.jobs.get(id);
  }

  /** The jobs that are running. */
  list(): { id: string; command: string }[] {
    const running = [...this.jobs.values()].filter((job) => job.execution.running);
    return running.map(({ id, command }) => ({ id, command }));
  }

  /** Stops a job on the user's behalf. */
  async stop(id: string): Promise<void> {
    await this.jobs.get(id)?.execution.stop('user');
  }

  /** `listener` is called when a job starts or ends. */
  onDidChange(listener: () => void): { dispose(): void } {
    this.listeners.add(listener);
    return { dispose: () => this.listeners.delete(listener) };
  }

  dispose(): void {
    this.listeners.clear();
    for (const id of this.jobs.keys()) void this.stop(id);
  }

  private changed(): void {
    for (const listener of this.listeners) listener();
  }
}
