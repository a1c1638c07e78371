import { t } from '@vscode/l10n';
import * as v from 'valibot';
import type { Tool } from '../agent/tool';
import { shortCommand } from '../shell/endings';
import { reportJob } from '../shell/report';
import type { ShellAccess } from '../shell/shell';
import { waitUpTo } from '../shell/wait-up-to';
import { defineTool } from './define-tool';

/** The turn is held up for this long at most. The model can wait again. */
const MAX_WAIT_SECONDS = 600;

export function shellJob({ shell: { jobs } }: { shell: ShellAccess }): Tool {
  return defineTool({
    name: 'shell_job',
    does: 'acts',
    description:
      'Check on or stop a background job that is already running. Needs the id that run_shell gave.',
    parameters: v.object({
      id: v.pipe(v.string(), v.description('Such as job1')),
      action: v.picklist(['read', 'stop']),
      wait_seconds: v.optional(
        v.pipe(v.number(), v.description('Before reading, wait up to this long for the job to end')),
      ),
    }),

    prepare({ id, action, wait_seconds = 0 }, context) {
      const job = jobs.get(id) ?? jobs.get(`job${id}`);
      if (!job) {
        const running = jobs.list().map((each) => `${each.id} (${shortCommand(each.command)})`);
        throw new Error(
          `There is no job "${id}". Jobs end when the window closes. Running now: ${running.join(', ') || 'none'}. To run a command, use run_shell.`,
        );
      }

      const name = shortCommand(job.command);
      return {
        title: action === 'stop' ? t('Stop {0}', name) : t('Read the output of {0}', name),
        action: { kind: 'none' },
        async run() {
          const { execution } = job;
          if (action === 'stop') await execution.stop('model');
          else
            await waitUpTo(Math.min(wait_seconds, MAX_WAIT_SECONDS) * 1000, execution.closed, context.signal);
          return reportJob(job, context);
        },
      };
    },
  });
}
