export interface Position {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** Ansible's exit codes. */
export const ExitCode = {
  ok: 0,
  error: 1,
  failed: 2,
  unreachable: 4,
  parser: 4,
  usage: 5,
  interrupted: 99,
  internal: 250,
} as const;

export interface DiagnosticOptions {
  readonly at?: Position | undefined;
  readonly remedy?: string | undefined;
  readonly exitCode?: number;
}

export const formatPosition = ({ file, line, column }: Position): string => `${file}:${line}:${column}`;

/** A fault in the user's input or surroundings. It is shown as a message, never with a stack trace. */
export class DroverError extends Error {
  at: Position | undefined;
  readonly remedy: string | undefined;
  readonly exitCode: number;

  constructor(cause: string, { at, remedy, exitCode = ExitCode.error }: DiagnosticOptions = {}) {
    super(cause);
    this.at = at;
    this.remedy = remedy;
    this.exitCode = exitCode;
  }

  describe(): string {
    const place = this.at ? `${formatPosition(this.at)}: ` : '';
    return `${place}${this.message}${this.remedy ? `\n  ${this.remedy}` : ''}`;
  }
}

/** A file that cannot be read as a playbook, an inventory or variables. */
export class ParseError extends DroverError {
  constructor(cause: string, options: DiagnosticOptions = {}) {
    super(cause, { exitCode: ExitCode.parser, ...options });
  }
}

/** This executor must stop (deadline, lost lease, store failure). Never turn one into a task result. */
export class Interruption extends Error {}

/** A function lacks a permission. Trying again is no use, so the run ends. */
export class Denied extends Interruption {}

export function describeError(error: unknown): string {
  if (error instanceof DroverError) return error.describe();
  return error instanceof Error ? error.message : String(error);
}

/** For work whose `DroverError` is someone else's to report. Any other error is passed on. */
export function undefinedOnFault<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof DroverError) return undefined;
    throw error;
  }
}

/** For a `catch` that keeps a `DroverError`. Any other error is passed on. */
export function faultAsValue(error: unknown): DroverError {
  if (error instanceof DroverError) return error;
  throw error;
}

/** For options that cannot be used. */
export const misuse = (cause: string, remedy?: string): DroverError =>
  new DroverError(cause, { remedy, exitCode: ExitCode.usage });
