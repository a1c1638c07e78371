import * as z from 'zod';

/** One file that a tool call changed, with what Undo needs to put it back. Part of the stored format. */
export const fileChangeSchema = z.object({
  path: z.string(),
  label: z.string(),
});

export type FileChange = z.infer<typeof fileChangeSchema>;
