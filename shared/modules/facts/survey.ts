import { has, isLinux, plainEnvironment, usersPath } from '../../host/commands.ts';
import { requireSuccess } from '../../host/failure.ts';
import { printFields, splitFields } from '../../host/fields.ts';
import { framed } from '../../host/frames.ts';
import type { Reading } from '../../host/reading.ts';
import { Script, sh } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
import type { PlainObject } from '../../values/plain.ts';

/** What a collector needs from the host. Paths are our own shell patterns, never a user's text. */
export interface Needs {
  readonly files?: readonly string[];
  /** Paths of which it is enough to know that they exist. */
  readonly paths?: readonly string[];
  readonly links?: readonly string[];
  /** Commands, by the name under which their output is kept. */
  readonly commands?: Readonly<Record<string, Script>>;
}

export interface CollectorOptions {
  readonly factPath: string;
  readonly timeoutSeconds: number;
  readonly python: Script;
  /** Milliseconds since 1970, on the controller. */
  readonly now: number;
}

export interface Collector {
  /** Further names that select it in `gather_subset`. */
  readonly aliases?: readonly string[];
  /** Collectors whose facts come with its own. */
  readonly requires?: readonly string[];
  needs(options: CollectorOptions): Needs;
  /** Facts without the `ansible_` prefix. `known` holds those of the collectors it requires. */
  collect(survey: Survey, known: PlainObject, warn: (message: string) => void): PlainObject;
}

/** Within a command, starts a further section that only some hosts have, or whose name only the host knows. */
export const heading = (name: string | Script): Script => printFields(name, '');

/** Runs a command if the host has it. */
export const ifPresent = (program: string, command: Script): Script => sh`if ${has(program)}; then ${command}; fi`;

/** The files in the output of `head -v`, and the environment, which is the first of them. */
function filesIn(output: string) {
  // The environment may hold anything, even a line like a heading, but it ends at its last NUL.
  const [read = '', variables = ''] =
    /^==> \/proc\/self\/environ <==\n(.*?\0)\n(?===> \/dev\/null <==\n)/s.exec(output) ?? [];
  const assignments = [...variables.matchAll(/([^=\0]+)=([^\0]*)\0/g)];
  return {
    environment: new Map(assignments.map(([, name = '', value = '']) => [name, value])),
    parts: `\n${output.slice(read.length)}`.split(/\n==> (.*) <==\n/),
  };
}

/** One script for all needs. One `head` reads every file, and one `ls` every link. */
export function readingFor(needs: readonly Needs[]): Reading<Survey> {
  const patterns = (kind: 'files' | 'paths' | 'links') =>
    Script.verbatim([...new Set(needs.flatMap((need) => need[kind] ?? []))].join(' '));
  const scripts: Record<string, Script> = {
    uname: sh`uname -sm; ${isLinux} || ${heading('no proc')}`,
    files: sh`drover_head=head; [ -z "\${drover_users_path+set}" ] || drover_head=$(command -v head)
${usersPath} "$drover_head" -v -n 1000000 /proc/self/environ /dev/null ${patterns('files')}
${plainEnvironment}`,
    paths: sh`for drover_path in / ${patterns('paths')}; do [ -e "$drover_path" ] && printf '%s\\n' "$drover_path"; done`,
    links: sh`QUOTING_STYLE=literal ls -ld / ${patterns('links')}`,
    ...Object.assign({}, ...needs.map((need) => need.commands)),
  };
  const { script, split } = framed(Object.values(scripts));
  return {
    script: sh`exec 2>/dev/null; set +f\n${script}`,
    read(reply) {
      const outputs = split(requireSuccess(reply, 'Could not gather facts')).map(({ stdout }) => decodeText(stdout));
      const names = Object.keys(scripts);
      const files = filesIn(outputs[names.indexOf('files')] ?? '');
      const sections = new Map<string, string>();
      for (const [index, name] of names.entries()) {
        // Names and texts take turns.
        const parts = [name, ...(name === 'files' ? files.parts : splitFields(outputs[index] ?? ''))];
        for (let at = 0; at < parts.length; at += 2) sections.set(parts[at] ?? '', parts[at + 1] ?? '');
      }
      return new Survey(sections, files.environment);
    },
  };
}

/** What the script found. */
export class Survey {
  /** The paths that were found, and the sections. */
  private readonly names: ReadonlySet<string>;
  readonly links = new Map<string, string>();

  constructor(
    private readonly sections: ReadonlyMap<string, string>,
    readonly environment: ReadonlyMap<string, string> = new Map(),
  ) {
    this.names = new Set(this.lines('paths').concat([...this.sections.keys()]));
    for (const line of this.lines('links')) {
      const [, path, target] = /^l.*? (\/.*) -> (.*)$/.exec(line) ?? [];
      if (path && target) this.links.set(path, target);
    }
  }

  /** A file's or a command's text, trimmed. Undefined if there is none. */
  text(name: string): string | undefined {
    return this.sections.get(name)?.trim() || undefined;
  }

  lines(name: string): string[] {
    return this.text(name)?.split('\n') ?? [];
  }

  number(name: string): number | undefined {
    const text = this.text(name);
    return text !== undefined && /^-?\d+$/.test(text) ? Number(text) : undefined;
  }

  /** True for a path that was found, or a file that was read. */
  has(path: string): boolean {
    return this.names.has(path);
  }

  /** The groups of a pattern, for each path or section that it matches. */
  matching(pattern: RegExp): string[][] {
    return [...this.names].filter((name) => pattern.test(name)).map((name) => pattern.exec(name)?.slice(1) ?? []);
  }

  /** The `NAME=value` lines of a file such as os-release. */
  assignments(name: string): Readonly<Record<string, string | undefined>> {
    const matches = (this.text(name) ?? '').matchAll(/^\s*(\w+)\s*=\s*(["']?)(.*?)\2\s*$/gm);
    return Object.fromEntries([...matches].map(([, key, , value]) => [key, value]));
  }
}

export const fieldsOf = (line: string): string[] => line.trim().split(/\s+/);

/** Each name under a folder, as patterns. */
export const under = (folder: string, names: string): string[] => fieldsOf(names).map((name) => `${folder}/${name}`);
