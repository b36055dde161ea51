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

/** Throws a `ModuleFailure` that holds the script's output, unless it ended well. */
export function requireSuccess(reply: Reply, message?: string): Reply {
  if (reply.rc === 0) return reply;
  const [stdout, stderr] = [decodeText(reply.stdout), decodeText(reply.stderr)];
  const cause = stderr.trim() || stdout.trim() || `exit status ${reply.rc}`;
  throw new ModuleFailure(message ? `${message}: ${cause}` : cause, { rc: reply.rc, stdout, stderr });
}

/** One item's result: its failure does not end the loop. */
export async function itemResult(run: () => PlainObject | Promise<PlainObject>): Promise<PlainObject> {
  try {
    return await run();
  } catch (error) {
    if (error instanceof ModuleFailure) return failureFields(error);
    throw error;
  }
}
