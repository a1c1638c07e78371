// The official server library, speaking only the stateless revision: on stdio, or with "http" on a free port.
import http from 'node:http';
import { Readable } from 'node:stream';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

function createServer() {
  const server = new McpServer({ name: 'stateless', version: '1' });
  server.registerTool('greet', {}, () => ({ content: [{ type: 'text', text: 'Hello.' }] }));
  return server;
}

if (process.argv[2] === 'http') {
  const handler = createMcpHandler(createServer, { legacy: 'reject' });
  const respond = async (request, response) => {
    const { method, headers, url } = request;
    const body = method === 'POST' ? Buffer.concat(await request.toArray()) : undefined;
    const answer = await handler.fetch(
      new Request(`http://${headers.host}${url}`, { method, headers, body }),
    );
    Readable.from(answer.body ?? []).pipe(
      response.writeHead(answer.status, Object.fromEntries(answer.headers)),
    );
  };
  http.createServer(respond).listen(process.env.PORT);
} else {
  serveStdio(createServer, { legacy: 'reject' });
}
