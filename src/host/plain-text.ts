// VS Code's own widgets read some markup in what they show. Text from files, commands and servers must stay text.

/** Chat, quick picks and the status bar draw `$(name)` as an icon, and commands are full of that. */
export const withoutIcons = (text: string) => text.replace(/\$\([a-z\d-]+(?:~[a-z]+)?\)/gi, '\\$&');

/** Notifications and input boxes turn `[text](command:…)` into a link. */
export const withoutLinks = (text: string) => text.replaceAll('](', '] (');
