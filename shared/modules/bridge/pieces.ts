import { createHash } from 'node:crypto';
import { requireSuccess } from '../../host/failure.ts';
import type { Reply, Target } from '../../transport/api.ts';
import { Script, sh } from '../../transport/script.ts';
import type { ModuleContext } from '../api.ts';
import { endWithNote, takeNote } from '../output.ts';

/** Code that a host keeps in `$DROVER_TMP` for the run, under a name made from its content. */
export interface Piece {
  readonly name: string;
  readonly bytes: Buffer;
}

export const digest = (content: Buffer | string): string =>
  createHash('sha256').update(content).digest('hex').slice(0, 24);

export const piece = (bytes: Buffer): Piece => ({ name: `code-${digest(bytes)}`, bytes });
export const pathOf = ({ name }: Piece): Script => sh`"$DROVER_TMP"/${name}`;

function requirePieces(pieces: readonly Piece[]): Script {
  return Script.lines([
    sh`drover_absent=`,
    ...pieces.map((one) => sh`[ -f ${pathOf(one)} ] || drover_absent=$drover_absent:${one.name}`),
    sh`[ -z "$drover_absent" ] || ${endWithNote('absent', sh`"$drover_absent"`)}`,
  ]);
}

/** Sends the pieces that the reply calls absent, and tells whether there were any. */
async function supply(pieces: readonly Piece[], reply: Reply, target: Target): Promise<boolean> {
  const { note, detail } = takeNote(reply);
  if (note !== 'absent') return false;
  for (const one of pieces.filter(({ name }) => detail.includes(name))) {
    const path = pathOf(one);
    const store = sh`cat >${path}.part && chmod 700 ${path}.part && mv ${path}.part ${path}`;
    requireSuccess(await target.read(store, { stdin: one.bytes }), "Could not send the module's code");
  }
  return true;
}

export async function stagePieces(pieces: readonly Piece[], target: Target): Promise<void> {
  await supply(pieces, await target.read(requirePieces(pieces)), target);
}

/**
 * Runs a script that needs these pieces: one round trip if the host has them. Only the host's answers say what it
 * has, never our memory, so that a replayed task makes the same requests.
 */
export async function runWithPieces(pieces: readonly Piece[], script: Script, stdin: Buffer, context: ModuleContext) {
  const { target, checkMode } = context;
  const whole = Script.lines([requirePieces(pieces), script]);
  const how = { stdin, hasUsersPath: true };
  // In check mode the module has been told to change nothing.
  const attempt = () => (checkMode ? target.read(whole, { ...how, ownPipes: true }) : target.change(whole, how));
  const reply = await attempt();
  return (await supply(pieces, reply, target)) ? attempt() : reply;
}
