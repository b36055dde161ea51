import { lostWriteRefusal, runsOnController, waitsForAnswer } from '../../shared/backend/stack/task-needs.ts';
import type { ProgramOptions } from '../../shared/engine/api.ts';
import { earlyTraitsOf } from '../../shared/modules/early-traits.ts';
import type { TaskDescription } from '../../shared/playbook/describe.ts';
import { unknownAction } from '../../shared/playbook/load/action-names.ts';
import { accessRefusal } from '../../shared/transport/resolve.ts';
import { DroverError, type Position } from '../../shared/utilities/diagnostic.ts';
import { everywhere, type Finding, noPythonOnStack, type Subject, scratchOnStack } from './finding.ts';

export const noteOf = ({ message, remedy }: DroverError): string => (remedy ? `${message} ${remedy}` : message);

/** Why `attempt` is refused, if it is. */
export function refusalOf(attempt: () => unknown): string | undefined {
  try {
    attempt();
    return undefined;
  } catch (error) {
    if (error instanceof DroverError) return noteOf(error);
    throw error;
  }
}

/** A connection or become plugin that the transport refuses. */
export function checkAccess(
  kind: 'connection' | 'become',
  name: string | undefined,
  at: Position | undefined,
  { settings }: ProgramOptions,
): Finding[] {
  const refusal = accessRefusal(kind, name, settings, true);
  if (!name || !refusal) return [];
  const embedded = accessRefusal(kind, name, settings) ? 'unsupported' : 'native';
  return [{ ...everywhere({ at, kind, name }, 'unsupported', noteOf(refusal)), embedded }];
}

function checkInclude(subject: Subject, { notFollowed }: TaskDescription): Finding {
  if (notFollowed === undefined) return everywhere(subject, 'native');
  if (notFollowed === 'templated') return everywhere(subject, 'unknown', 'What it includes is chosen during the run.');
  return everywhere(subject, 'unsupported', notFollowed.describe().replace('\n  ', ' '));
}

function checkAction(task: TaskDescription): Finding {
  const { at, action: name, kind, module } = task;
  const subject = { at, kind: 'module', name } as const;
  if (kind === 'include') return checkInclude({ ...subject, kind }, task);
  if (kind === 'templated') return everywhere(subject, 'unknown', 'The module is chosen during the run.');
  if (kind === 'controller') return everywhere(subject, 'native');
  if (!module) return everywhere(subject, 'unsupported', noteOf(unknownAction(name, new Map())));
  if (module.how === 'plugin') return { ...everywhere(subject, 'python'), plugin: module.plugin?.name };
  return everywhere(subject, module.how, module.reason);
}

async function onStack(task: TaskDescription, found: Finding, options: ProgramOptions): Promise<Partial<Finding>> {
  const isLocal = runsOnController(task);
  const lostWrite = await lostWriteRefusal(task, options);
  if (lostWrite) return { stack: 'unsupported', note: noteOf(lostWrite) };
  if (waitsForAnswer(task)) return { stack: 'unsupported', note: 'A stack has no terminal to ask at.' };
  if (isLocal && found.embedded === 'bridge') return { stack: 'unsupported', note: noPythonOnStack };
  return isLocal && earlyTraitsOf(task.action).runsCommand ? { stack: 'limited', note: scratchOnStack } : {};
}

export async function checkTask(task: TaskDescription, options: ProgramOptions): Promise<Finding[]> {
  const found = checkAction(task);
  return [
    found.embedded === 'unsupported' ? found : { ...found, ...(await onStack(task, found, options)) },
    ...checkAccess('connection', task.connection, task.at, options),
    ...checkAccess('become', task.becomeMethod, task.at, options),
  ];
}
