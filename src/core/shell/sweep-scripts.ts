// Scripts that end process trees. They are scripts because they must also work after the extension host has
// died. Each keeps the last line of its input, which lists the roots' process ids, and acts when the input ends.

/**
 * A tree is the roots' process groups, every process whose environment holds the mark `$1=$2`, and all their
 * descendants. The mark finds a daemon that has left both its group and its parent. Each process gets a second
 * to clean up after SIGTERM.
 */
export const POSIX_SWEEP = String.raw`
mark="$1=$2"
while read -r line; do tree=$line; done

if [ -r /proc/self/stat ]; then
  processes() { cat /proc/[0-9]*/stat | sed 's/ (.*) / /' | cut -d' ' -f1-4; }
  marked() { grep -lsF "$mark" /proc/[0-9]*/environ | cut -d/ -f3; }
else
  processes() { ps -A -o pid= -o state= -o ppid= -o pgid=; }
  marked() { ps -A -E -ww -o pid= -o command= | MARK=$mark awk 'index($0, ENVIRON["MARK"]) { print $1 }'; }
fi

living() {
  processes | awk -v seeds="$*" '
    $2 !~ /^Z/ { parent[$1] = $3; group[$1] = $4 }
    END {
      for (n = split(seeds, seed); n > 0; n--) tree[seed[n]] = 1
      do {
        grew = 0
        for (p in parent) if (!(p in tree) && (parent[p] in tree || group[p] in tree)) grew = tree[p] = 1
      } while (grew)
      for (p in tree) if (p in parent) print p
    }'
}

roots=$tree
for signal in TERM 0 0 0 0 0 0 0 0 0 0 KILL KILL KILL; do
  tree=$(living $roots $tree $(marked))
  [ -n "$tree" ] || exit 0
  kill -s $signal $tree
  [ $signal = TERM ] || sleep 0.1
done
`;

/**
 * By now Windows has ended the roots along with the host, but their children still name them as parent. Ids are
 * reused, so only children younger than `BREAD_SINCE` count.
 */
export const WINDOWS_SWEEP = [
  '$roots = @()',
  'while ($null -ne ($line = [Console]::In.ReadLine())) { $roots = -split $line }',
  '$since = [DateTimeOffset]::FromUnixTimeMilliseconds($env:BREAD_SINCE).LocalDateTime',
  'Get-CimInstance Win32_Process' +
    ' | Where-Object { $roots -contains $_.ParentProcessId -and $_.CreationDate -ge $since }' +
    ' | ForEach-Object { taskkill /T /F /PID $_.ProcessId }',
].join('; ');
