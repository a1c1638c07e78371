import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';

/**
 * An editor is a shell, and every user and web page of a machine can reach loopback, so code-server gets a
 * password. This serves a secret link that signs a browser in and sends it on to `address`: cookies ignore ports.
 */
export async function serveSignInLink(address, password) {
  const login = await fetch(new URL('/login', address), {
    method: 'POST',
    body: new URLSearchParams({ password }),
    redirect: 'manual',
  });
  const cookies = login.headers.getSetCookie();
  if (cookies.length === 0) throw new Error(`code-server refused its own password (${login.status}).`);

  const secret = `/${randomUUID()}`;
  const server = http.createServer((request, response) => {
    if (request.url === secret) response.writeHead(302, { 'set-cookie': cookies, location: address }).end();
    else response.writeHead(404).end('Open the whole link that npm start printed.');
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${server.address().port}${secret}`;
}
