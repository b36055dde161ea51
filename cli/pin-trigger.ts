import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pinTrigger } from '../shared/backend/stack/pinning.ts';
import { withBackend } from '../shared/requests/history.ts';
import { readTrigger } from '../shared/requests/trigger.ts';
import { frontEndOf } from '../shared/run/front-ends.ts';
import type { PinRequest } from '../shared/triggers/api.ts';
import { defineTrigger, firstFault, triggerName, triggerSchemas } from '../shared/triggers/schema.ts';
import { DroverError } from '../shared/utilities/diagnostic.ts';
import { warn } from './output/terminal.ts';

async function refusePrompt(question: string): Promise<never> {
  throw new DroverError(`The project asks "${question.trim()}", which nobody can answer for a trigger`, {
    remedy: 'Give the stack the password with vaultPasswords, and do not ask for it in ansible.cfg.',
  });
}

function definitionOf({ name, kind, settings }: PinRequest) {
  const badName = triggerName.safeParse(name).error;
  if (badName) throw new DroverError(`The name ${badName.issues[0]?.message}`);
  const { data, error } = triggerSchemas[kind].safeParse(settings);
  if (!data) throw new DroverError(firstFault(error).cause);
  return defineTrigger(name, '.', data);
}

/** What the construct runs, since synthesis cannot wait for a promise. The request comes on standard input. */
export async function pinFromInput(folder: string): Promise<void> {
  const request: PinRequest = JSON.parse(readFileSync(0, 'utf8'));
  const definition = definitionOf(request);
  // Nothing else of the deployer's environment may shape a trigger, or end up in it.
  const { HOME = '/', PATH = '' } = process.env;
  const caller = { cwd: process.cwd(), env: { HOME, PATH }, warn, prompt: refusePrompt };
  const trigger = await readTrigger(definition, {}, caller, false);
  const { program } = trigger.request;
  await withBackend({ env: { DROVER_HOME: join(folder, 'store') } }, async (backend) => {
    const services = { cloud: backend.ports.secrets, warn };
    const preview = await frontEndOf(program).preview?.(services);
    // Also the files of dynamic includes, which a run would find broken only when it came to them.
    await (preview ? preview.program.checkTasks?.(preview.isWhole, warn) : backend.load(program, warn));
    await pinTrigger(trigger, { ...request, ...services, folder, env: { HOME, ...definition.job.env } });
  });
}
