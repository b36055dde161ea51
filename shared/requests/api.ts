import type { allOptions, OptionValues, RunCommand } from '../config/run-options.ts';
import type { PlainObject } from '../values/plain.ts';

export interface CwdAndEnv {
  readonly cwd: string;
  readonly env: Readonly<Record<string, string>>;
}

/** Whoever gives the options: a user at a terminal, a program that uses the library, or a deployment. */
export interface Caller extends CwdAndEnv {
  warn(message: string): void;
  prompt(question: string, options: { echo: boolean }): Promise<string | undefined>;
}

/** What only a program can give, since it holds the values themselves. The history keeps none of it. */
export interface HeldValues {
  /** They stay text, and override `extraVars`. */
  readonly variables?: PlainObject | undefined;
  /** In place of `args`. They stay text too. */
  readonly moduleArguments?: PlainObject | undefined;
  readonly password?: string | undefined;
  readonly becomePassword?: string | undefined;
  readonly vaultPasswords?: Readonly<Record<string, string>> | undefined;
}

export type Options = OptionValues<typeof allOptions> & HeldValues;

/** A run as someone asks for it, before any file has been read. */
export interface Call {
  readonly command: RunCommand;
  /** The playbooks, the manifest or the pattern. */
  readonly operands: readonly string[];
  readonly options: Options;
}
