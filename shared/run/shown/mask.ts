import { type KnownSecrets, secretMask } from '../../formats/secrets.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { type Dict, isDict, isList, sourceText, type Value } from '../../values/value.ts';

/** Also as `debug` names it, such as `hostvars[item]['ansible_env']`. */
const environmentName = /(\bansible_env|\bansible_facts\W+env)\W*$/;

function isEnvironment(name: Value, value: Value): boolean {
  if (!isDict(value)) return false;
  const looksLikeOne = value.has('PATH') && (value.has('PWD') || value.has('HOME'));
  return looksLikeOne || (typeof name === 'string' && environmentName.test(name));
}

/** The value without the known secrets, and without any process's environment. */
export function maskValue(value: Value, secrets: KnownSecrets, name: Value = null): Value {
  if (isEnvironment(name, value)) return secretMask;
  if (isList(value)) return value.map((item) => maskValue(item, secrets));
  if (isDict(value))
    return new Map(Array.from(value, ([key, entry]) => [maskValue(key, secrets), maskValue(entry, secrets, key)]));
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
