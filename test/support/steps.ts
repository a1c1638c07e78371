// Replies of the scripted model that call a tool.
export const call = (name: string, args: unknown = {}) => ({ calls: [{ name, args }] });
export const shell = (command: string) => call('run_shell', { command });
export const read = (file_path: string) => call('read_file', { file_path });
export const edit = (file_path: string, old_string: string, new_string: string) =>
  call('edit_file', { file_path, old_string, new_string });
