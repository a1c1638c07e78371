import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { killTree, portOrAny, spawnServer } from '../../../scripts/lib/servers.mjs';
import { temporaryFolder } from '../../support/temporary';

async function serve(name, port) {
  const program = `
    const server = http.createServer((request, response) => response.end('${name}'));
    server.listen(${port}, '127.0.0.1', () => console.log('On http://127.0.0.1:' + server.address().port + '/'));`;
  const logFile = path.join(temporaryFolder(), 'server.log');
  const { server, address } = await spawnServer(process.execPath, ['-e', program], {
    logFile,
    listening: /On (\S+)\//,
  });
  onTestFinished(() => killTree(server));
  return new URL(address);
}

test('a server whose port is taken does not count as started, though the port answers', async () => {
  const { port } = await serve('first', 0);
  await expect(serve('second', port)).rejects.toThrow(/did not start.*EADDRINUSE/s);
});

test('a server whose preferred port is taken is found on another', async () => {
  const { port } = await serve('first', 0);
  const second = await serve('second', await portOrAny(Number(port)));
  expect(await (await fetch(second)).text()).toBe('second');
});
