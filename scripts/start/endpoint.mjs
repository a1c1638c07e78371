// Points the profile at a local model, unless the user has a key or has chosen an endpoint.
import fs from 'node:fs';
import { writeSettings } from '../editor/profile.mjs';

function read(file) {
  return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : {};
}

/** Takes out what an earlier run wrote and the user has not changed. */
function withoutOurs(settings, ours) {
  // A model's name goes with its endpoint, also when the user picked it there.
  const isOurs = (name) => name in ours && settings[name] === ours[name];
  const kept = Object.entries(settings).filter(
    ([name]) => !isOurs(name === 'bread.model' ? 'bread.baseUrl' : name),
  );
  return Object.fromEntries(kept);
}

/**
 * `findModel` is called only if one is needed, and resolves with a server and its model, or nothing.
 * Resolves with a sentence that says what the editor will use.
 */
export async function configureEndpoint({ file, keyVariable, findModel }) {
  const record = `${file}.written`;
  const ours = read(record);
  let before;
  try {
    before = read(file);
  } catch {
    return `Leaving the model as it is, because ${file} is not plain JSON.`;
  }

  const settings = withoutOurs(before, ours);
  const save = (added) => {
    writeSettings(file, { ...settings, ...added });
    writeSettings(record, added);
  };
  save({});

  if (settings['bread.baseUrl']) return 'Using the endpoint that you chose in this editor.';
  if (keyVariable) return `${keyVariable} is set, so no local model is needed.`;

  const found = await findModel();
  if (!found) return 'Choose a provider in the panel.';

  const earlierPick =
    before['bread.baseUrl'] === found.baseUrl && found.offered?.includes(before['bread.model']);
  const model = earlierPick ? before['bread.model'] : found.model;
  save({ 'bread.baseUrl': found.baseUrl, 'bread.model': model, 'bread.contextWindow': found.contextWindow });
  return `Using ${model} at ${found.baseUrl}.`;
}
