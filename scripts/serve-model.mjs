// Serves the small model of `npm start` without an editor, for `npm run eval` or another window.
import { main } from './lib/main.mjs';
import { serveSmallModel } from './local-model/provide.mjs';

await main(async () => {
  const { baseUrl, model, contextWindow } = await serveSmallModel();
  console.log(`Serving ${model} (${contextWindow} tokens) at ${baseUrl}. Ctrl+C stops it.`);
});
