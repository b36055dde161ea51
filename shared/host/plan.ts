import type { ByteSource, Target } from '../transport/api.ts';
import type { Script } from '../transport/script.ts';
import type { DroverError } from '../utilities/diagnostic.ts';
import type { Plain, PlainObject } from '../values/plain.ts';
import { ModuleFailure } from './failure.ts';
import type { FileEffect } from './files/effects.ts';
import type { PathState } from './files/path-state.ts';
import type { Outcome } from './outcome.ts';

// What a module or a resource wants done, as data. Only the harness, `converge`, acts on it.

export type Awaitable<T> = T | Promise<T>;

export interface CommandFault extends Outcome {
  /** The system's own words, such as "Permission denied". */
  readonly reason: string;
}

export interface Command {
  readonly script: Script;
  /** Its output is for people, who may see it as it comes. Only a work's first commands can be so. */
  readonly isLive?: boolean | undefined;
  /** By default, the failure quotes the host's complaint. */
  readonly failure?: ((fault: CommandFault) => DroverError) | undefined;
}

/** The work writes a whole text, so the work of a later rewrite that starts from this text can stand for both. */
export interface Rewrite {
  readonly kind: 'rewrite';
  /** The same for rewrites that differ in nothing but their text. */
  readonly subject: string;
  readonly text: string;
  /** A part of the text that the host must get to judge, so that no later rewrite may touch it first. */
  readonly entry?: string | undefined;
}

/** Commands that run in one round trip and one shell, up to the first that fails. */
export interface Work {
  readonly commands: readonly Command[];
  readonly stdin?: Uint8Array | ByteSource | undefined;
  /** All that the commands do, if it can be put so. The work of neighbouring items may then be joined. */
  readonly effect?: FileEffect | Rewrite | undefined;
}

/** What came of a plan's work. */
export interface Applied {
  /** Of the commands of its last request. Empty if the work was joined with other work. */
  readonly outcomes: readonly Outcome[];
  /** The name of the backup, if one was made. */
  readonly backup?: string | undefined;
  /** The plan's subject as it is now. */
  readonly subject?: PathState | undefined;
}

/** How the last command of a plan's work ended. */
export const lastOutcome = ({ outcomes }: Applied): Outcome => outcomes.at(-1) ?? { rc: 0, stdout: '', stderr: '' };

/** Reads the host and decides. It is called again if what it read has changed before its work is done. */
export type Planner = () => Awaitable<Plan>;

export interface Report {
  readonly result?: PlainObject | undefined;
  /** Asked for only in diff mode, and after the work. It replaces a `diff` in the result. */
  readonly diff?: (() => Awaitable<Plain | undefined>) | undefined;
  /** Only where having work is not the same as changing something, as when a tool tells that afterwards. */
  readonly changed?: boolean | undefined;
  /** Plans what follows, once the work is done or has been previewed. Its fields add to these. */
  readonly next?: Planner | undefined;
}

export interface Plan extends Report {
  /**
   * Undefined if nothing has to change. Several go one round trip each. A preview does not call it, so it may refuse
   * what an earlier task of a real run would have put right, such as a missing account or folder.
   */
  readonly work?: (() => Work | Work[]) | undefined;
  /** In place of `work`, for a change that has to talk to the host as it goes. */
  readonly action?: ((target: Target) => Promise<Report>) | undefined;
  /** The path whose owner, mode and size go into the result, as it is before the work. */
  readonly subject?: PathState | undefined;
  /** The result's field for the name of a backup, if the work makes one. The default is `backup_file`. */
  readonly backupField?: string | undefined;
  /** Adds to the report what only a real run knows. */
  readonly done?: ((applied: Applied) => Awaitable<Report>) | undefined;
  /** What a dry run reports instead of this plan, where that differs. It may ask a tool what it would do. */
  readonly preview?: (() => Awaitable<Report>) | undefined;
  /** Throws the failure of the work in other words, or plans what to do about it. */
  readonly failed?: ((failure: ModuleFailure) => Awaitable<Plan>) | undefined;
  /** Called when this plan and all that follow it are over, also after a preview, a failure or a `NotNative`. */
  readonly ended?: ((failure: ModuleFailure | undefined) => Awaitable<unknown>) | undefined;
}

/** Puts any failure of a planner, of its plan or of what follows in other words. */
export const rewordingFailure = (next: Planner, reword: (failure: ModuleFailure) => ModuleFailure): Plan => ({
  next,
  ended(failure) {
    if (failure) throw reword(failure);
  },
});

/** The `work` of a plan whose commands are known already. */
export const workOf = (work: Work): Plan['work'] => (work.commands.length > 0 ? () => work : undefined);

export const precededBy = (commands: readonly Command[], work: Work): Work =>
  commands.length === 0 ? work : { commands: [...commands, ...work.commands], stdin: work.stdin };

export const followedBy = (work: Work, commands: readonly Command[]): Work =>
  commands.length === 0 ? work : { commands: [...work.commands, ...commands], stdin: work.stdin };

/** A plan that fails a real run, but of which a preview reports this. */
export const failsOnlyInEarnest = (failure: ModuleFailure, preview: Report): Plan => ({
  work() {
    throw failure;
  },
  preview: () => preview,
});

/** For a decision that looks further than its preview does, and so may fail where the preview must not. */
export function withPreview(preview: Report, decide: () => Plan): Plan {
  try {
    return { ...decide(), preview: () => preview };
  } catch (error) {
    if (error instanceof ModuleFailure) return failsOnlyInEarnest(error, preview);
    throw error;
  }
}

/** The `stdout` and `stderr` fields of a result, where there is anything to tell. */
export const spokenFields = (outcomes: readonly Outcome[]): PlainObject => ({
  stdout: outcomes.map(({ stdout }) => stdout).join('') || undefined,
  stderr: outcomes.map(({ stderr }) => stderr).join('') || undefined,
});
