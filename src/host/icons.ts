/** Chat, quick picks and the status bar draw `$(name)` as an icon, and commands are full of that. */
export const withoutIcons = (text: string) => text.replace(/\$\([a-z\d-]+(?:~[a-z]+)?\)/gi, '\\$&');
