import type { Reply } from '../transport/api.ts';
import { decodeText } from '../utilities/bytes.ts';
import { DroverError } from '../utilities/diagnostic.ts';
import type { PlainObject } from '../values/plain.ts';

/** Ends a module with `failed: true`, this message and these further fields. */
export class ModuleFailure extends DroverError {
  constructor(
    message: string,
    readonly fields: PlainObject = {},
  ) {
    super(message);
  }
}

/** Thrown before any change by a native module that cannot do what was asked. The task goes to the bridge. */
export class NotNative extends DroverError {}

export const failureFields = ({ fields, message }: ModuleFailure): PlainObject => ({
  ...fields,
  failed: true,
  msg: message,
});

/** It quotes the script's complaint, and holds its output. */
export function scriptFailure(reply: Reply, message?: string): ModuleFailure {
  const [stdout, stderr] = [decodeText(reply.stdout), decodeText(reply.stderr)];
  const cause = stderr.trim() || stdout.trim() || `exit status ${reply.rc}`;
  return new ModuleFailure(message ? `${message}: ${cause}` : cause, { rc: reply.rc, stdout, stderr });
}

export function requireSuccess(reply: Reply, message?: string): Reply {
  if (reply.rc !== 0) throw scriptFailure(reply, message);
  return reply;
}
