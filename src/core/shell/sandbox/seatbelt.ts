// The sandbox on macOS.
import type { Place, Policy } from './policy';

/**
 * What is not allowed here is denied. That includes all of the network, since macOS has no loopback that is
 * private to a command, and the services that would start a program outside the sandbox.
 */
const BASE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read* ipc-posix-sem ipc-posix-shm)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.bsd.dirhelper"))`;

/** The words to put before a program. Paths go in as parameters, so that no name can be read as a rule. */
export function seatbeltPrefix({ places, pinned }: Policy): string[] {
  const rules = [
    ...places.map((place, index) => ruleFor(place, `(subpath (param "P${index}"))`)),
    ...pinned.map((_, index) => `(deny file-write-unlink (literal (param "P${places.length + index}")))`),
  ];
  const paths = [...places.map((place) => place.path), ...pinned];
  const parameters = paths.flatMap((each, index) => ['-D', `P${index}=${each}`]);
  return ['/usr/bin/sandbox-exec', '-p', [BASE, ...rules].join('\n'), ...parameters, '--'];
}

/** The last rule that matches decides. */
function ruleFor({ access }: Place, where: string): string {
  switch (access) {
    case 'writable':
      return `(allow file-read-data file-write* ${where})`;
    case 'readable':
    case 'cache':
      return `(allow file-read-data ${where}) (deny file-write* ${where})`;
    // Sizes and times still show, so git sees that a hidden file has not changed.
    case 'hidden':
    case 'blank':
      return `(deny file-read-data file-write* ${where})`;
  }
}
