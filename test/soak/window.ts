// One window of the soak: the real core in a process that its parent may kill at any moment. What it sees, it
// first writes to a file of its own, as a witness.
import fs from 'node:fs';
import { startAgent } from '../support/agent';

const { witness, ...options } = JSON.parse(process.argv[2]);
const testify = (kind: string, what: string) => fs.appendFileSync(witness, `${kind} ${what}\n`);

const { sessions, user } = startAgent(options);

// The command says how it is to be answered. One that is left open waits for Stop or a kill.
user.answer = ({ action }) => {
  if (action.kind !== 'command') return { choice: 'allow' };
  const [, label, choice] = /^echo (\w+-(\w+))/.exec(action.command) ?? [];
  if (choice === 'allow') testify('approved', label);
  if (choice === 'open') process.send('waiting');
  return choice === 'open' ? undefined : { choice };
};

process.on('message', async ({ conversation, action, text }) => {
  if (action === 'stop') return sessions.stopAll();

  const { ending } = await sessions.using(conversation, async (session) => {
    const unsubscribe = session.subscribe(
      (event) => event.type === 'entry' && testify('entry', event.entry.id),
    );
    const [original] = session.conversation.branch.filter(({ type }) => type === 'user').slice(-1);
    const turn = action === 'rewind' && original ? { after: original.parent } : {};
    const resumes = action === 'resume' && original;
    return (resumes ? session.resume() : session.send({ text, mentions: [] }, turn)).finally(unsubscribe);
  });
  process.send({ ending });
});
process.send('ready');
