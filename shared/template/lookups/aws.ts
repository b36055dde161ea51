import { parseJson } from '../../formats/json.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { type Dict, isDict, type Value } from '../../values/value.ts';
import { nullable, oneOf, optional, printed, refuse, text } from '../filters/signature.ts';
import type { Lookup, LookupContext } from '../plugin.ts';
import { readEveryOption, recorded, toggle } from './options.ts';

type Reaction = 'error' | 'warn' | 'skip';
type Reactions = Partial<Record<'on_missing' | 'on_denied' | 'on_deleted', Reaction>>;
type Answer<T> = { value: T } | { trouble: keyof Reactions; cause: string };

const reaction = optional((value, what) => oneOf('error', 'warn', 'skip')(printed(value).toLowerCase(), what), 'error');
const word = nullable(printed);
const common = {
  on_missing: reaction,
  on_denied: reaction,
  bypath: optional(toggle, false),
  region: word,
  aws_region: word,
  ec2_region: word,
  profile: word,
  aws_profile: word,
  boto_profile: word,
};

function cloudOptions(options: Readonly<Record<string, unknown>>, ...names: string[]): Record<string, string> {
  const entries = [
    ['region', options.region ?? options.aws_region ?? options.ec2_region],
    ['profile', options.profile ?? options.aws_profile ?? options.boto_profile],
    ...names.map((name) => [name, options[name]]),
  ];
  return Object.fromEntries(
    entries.filter(([, value]) => value !== undefined).map(([name, value]) => [name, String(value)]),
  );
}

async function answerOf<T>(what: string, read: () => Promise<T | undefined>): Promise<Answer<T>> {
  try {
    const value = await read();
    return value === undefined
      ? { trouble: 'on_missing', cause: `Failed to find ${what} (ResourceNotFound)` }
      : { value };
  } catch (error) {
    const message = error instanceof DroverError ? error.message : '';
    if (/AccessDenied|not authorized/.test(message))
      return { trouble: 'on_denied', cause: `Failed to access ${what} (AccessDenied)` };
    if (!message.includes('marked for deletion')) throw error;
    return { trouble: 'on_deleted', cause: `Failed to find ${what} (marked for deletion)` };
  }
}

/** Asks for all names at once. Those that are skipped give undefined. */
function fetchEach<T>(
  kind: string,
  names: readonly string[],
  reactions: Reactions,
  context: LookupContext,
  read: (name: string) => Promise<T | undefined>,
): (T | undefined)[] {
  const askAll = () => Promise.all(names.map((name) => answerOf(`${kind} ${name}`, () => read(name))));
  return recorded(context, askAll).map((answer) => {
    if ('value' in answer) return answer.value;
    if (reactions[answer.trouble] === 'warn') context.environment.warn(answer.cause);
    else if (reactions[answer.trouble] !== 'skip') refuse(answer.cause);
    return undefined;
  });
}

/** The message never quotes the secret. */
function member(secret: string, path: readonly string[]): Value | undefined {
  let value: Value | undefined;
  try {
    value = parseJson(secret);
  } catch {
    refuse('The secret is not JSON, so nested=true cannot be used');
  }
  for (const key of path) value = isDict(value) ? value.get(key) : undefined;
  return value;
}

const secretOptions = {
  ...common,
  on_deleted: reaction,
  nested: optional(toggle, false),
  join: optional(toggle, false),
  version_id: word,
  version_stage: word,
};

const secret: Lookup = (terms, given, context) => {
  const options = readEveryOption(secretOptions, given);
  if (options.bypath)
    refuse('bypath is not supported for secrets', 'Name each secret, or keep the values as SSM parameters.');
  const request = cloudOptions(options, 'version_id', 'version_stage');
  const queries = terms.map((term) => {
    const written = text(term, 'a term');
    const [id = '', ...path] = options.nested ? written.split('.') : [written];
    if (options.nested && path.length === 0)
      refuse("Nested query must use the syntax 'aws_secret_name.<key_name>.<key_name>'");
    return { id, path };
  });
  const ids = queries.map(({ id }) => id);
  const secrets = fetchEach('secret', ids, options, context, (id) => context.environment.cloud.secret(id, request));
  const values = queries.flatMap(({ path }, index) => {
    const found = secrets[index];
    const value = found !== undefined && options.nested ? member(found, path) : found;
    if (found !== undefined && value === undefined) {
      const cause = `Successfully retrieved secret but there exists no key ${path.join('.')} in the secret`;
      if (options.on_missing === 'error') refuse(cause);
      if (options.on_missing === 'warn') context.environment.warn(cause);
    }
    return value === undefined ? [] : [printed(value)];
  });
  return options.join ? [values.join('')] : values;
};

const off = optional(toggle, false);
const parameterOptions = { ...common, decrypt: optional(toggle, true), recursive: off, shortnames: off, droppath: off };

const parameter: Lookup = (terms, given, context) => {
  const options = readEveryOption(parameterOptions, given);
  if (options.shortnames && options.droppath) refuse('shortnames and droppath are mutually exclusive');
  const request = cloudOptions(options, 'decrypt', 'recursive');
  const { cloud } = context.environment;
  const names = terms.map((term) => text(term, 'a term'));
  if (!options.bypath) {
    const values = fetchEach('SSM parameter', names, options, context, (name) => cloud.parameter(name, request));
    return values.map((value) => value ?? null);
  }
  const trees = fetchEach('SSM parameter path', names, options, context, async (path) => {
    const parameters = await cloud.parametersByPath(path, request);
    return parameters.size > 0 ? parameters : undefined;
  });
  return names.map((path, index): Dict => {
    const shorten = (name: string) =>
      options.shortnames ? name.slice(name.lastIndexOf('/') + 1) : options.droppath ? name.replaceAll(path, '') : name;
    return new Map(Array.from(trees[index] ?? [], ([name, value]) => [shorten(name), value]));
  });
};

export const awsLookups: Record<string, Lookup> = {
  secretsmanager_secret: secret,
  aws_secret: secret,
  ssm_parameter: parameter,
  aws_ssm: parameter,
};
