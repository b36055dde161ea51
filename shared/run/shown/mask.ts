import { type KnownSecrets, secretMask, secretName } from '../../formats/secrets.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { memoized } from '../../utilities/cache.ts';
import { outputLines, textOfLines } from '../../values/lines.ts';
import { Revision, Revisions } from '../../values/revisions.ts';
import { type Dict, isDict, isList, sourceText, type Value } from '../../values/value.ts';

/** Also as `debug` names it, such as `hostvars[item]['ansible_env']`. */
const environmentName = /(\bansible_env|\bansible_facts\W+env)\W*$/;

function isEnvironment(name: Value, value: Value): boolean {
  if (!isDict(value)) return false;
  const looksLikeOne = value.has('PATH') && (value.has('PWD') || value.has('HOME'));
  return looksLikeOne || (typeof name === 'string' && environmentName.test(name));
}

/** By the edits of the unmasked ones, so that a long loop's masked values take no more room than its own. */
const maskedRevisions = memoized((_edits: object) => new Revisions());

function maskList(list: Value[], secrets: KnownSecrets): Value[] {
  const text = textOfLines(list);
  return text === undefined ? list.map((item) => maskValue(item, secrets)) : outputLines(secrets.mask(text));
}

function maskDict(dict: Dict, secrets: KnownSecrets): Dict {
  const masked: Dict = new Map();
  for (const [key, entry] of dict) masked.set(maskValue(key, secrets), maskValue(entry, secrets, key));
  return dict instanceof Revision ? maskedRevisions(dict.edits).add(masked) : masked;
}

/** The value without the known secrets, and without any process's environment. */
export function maskValue(value: Value, secrets: KnownSecrets, name: Value = null): Value {
  if (isEnvironment(name, value)) return secretMask;
  if (isList(value)) return maskList(value, secrets);
  if (isDict(value)) return maskDict(value, secrets);
  if (secrets.all.size === 0) return value;
  const isNumber = typeof value === 'bigint' || typeof value === 'number';
  const text = value instanceof Uint8Array ? decodeText(value) : isNumber ? String(value) : sourceText(value);
  // A vaulted 0 or 80 says nothing of every exit code and count.
  if (text === undefined || (isNumber && text.length < 4)) return value;
  const masked = secrets.mask(text);
  return masked === text ? value : masked;
}

/** For results and facts, whose own names are no secret. */
export function maskFields(fields: Dict, secrets: KnownSecrets): Dict {
  const masked: Dict = new Map();
  for (const [name, value] of fields) masked.set(name, maskValue(value, secrets, name));
  return masked;
}

/** Shorter ones are switches such as `false`. */
const shortestToken = 8;

/** The tokens in a gathered environment, which a task may print one by one or as text. */
export function secretsInEnvironment(facts: Dict): string[] {
  const environment = facts.get('ansible_env') ?? facts.get('env') ?? null;
  return [...(isDict(environment) ? environment : [])].flatMap(([name, value]) =>
    typeof value === 'string' && value.length >= shortestToken && secretName.test(String(name)) ? [value] : [],
  );
}
