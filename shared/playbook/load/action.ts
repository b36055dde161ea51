import { textOf } from '../../engine/written.ts';
import { parseKeyValues, splitArguments } from '../../formats/key-value.ts';
import { earlyTraitsOf } from '../../modules/early-traits.ts';
import { DroverError, ParseError } from '../../utilities/diagnostic.ts';
import { closest } from '../../utilities/suggest.ts';
import { positionOf } from '../../values/positions.ts';
import { isUnsafeEntry, keepUnsafeMarks, markUnsafeEntry } from '../../values/unsafe.ts';
import { type Dict, isDict, sourceText, Template, trusted, type Value } from '../../values/value.ts';
import { builtinName } from '../model.ts';
import { keywordsOf, unknownKeyword, wrongType } from './keywords.ts';

// The ways to write a task's module and arguments.

export interface WrittenAction {
  readonly action: Value;
  /** The task's key that names it. */
  readonly key: Value;
  readonly args: Dict;
  readonly templatedArgs: Value | undefined;
}

/** The modules for Windows are written like their namesakes. */
const isFreeForm = (action: string): boolean =>
  earlyTraitsOf(builtinName(action).replace(/^(ansible\.windows\.)?win_/, '')).runsCommand ?? false;
const otherRawActions = /^((include|import)_(tasks|role)|include_vars|set_fact|meta)$/;

export const takesFreeText = (action: string): boolean =>
  isFreeForm(action) || otherRawActions.test(builtinName(action));

export const isLoopKeyword = (key: Value): key is string => typeof key === 'string' && key.startsWith('with_');

/** Parts of a template are templates; parts of literal text stay literal. */
const partOf = (whole: Value, part: string): Value => (whole instanceof Template ? trusted(part, whole.at) : part);

function readArguments(task: Dict, key: Value, action: Value, written: Value): Dict {
  if (written === null) return new Map();
  if (isDict(written)) return written;
  const text = sourceText(written);
  if (text === undefined) throw wrongType(task, textOf(key), 'a dictionary of arguments, or text');
  const parsed = parseKeyValues(text, { freeForm: isFreeForm(textOf(action)) });
  if (isUnsafeEntry(task, key)) for (const name of parsed.keys()) markUnsafeEntry(parsed, name);
  if (!(written instanceof Template)) return parsed;
  return new Map([...parsed].map(([name, value]) => [partOf(written, textOf(name)), partOf(written, textOf(value))]));
}

/** `action: copy src=a`, or `action: {module: copy, src: a}`. */
function readActionKeyword(task: Dict, key: string): { action: Value; args: Dict } {
  const written = task.get(key) ?? null;
  const line = isDict(written) ? (written.get('module') ?? null) : written;
  const text = sourceText(line)?.trim();
  const name = text && splitArguments(text)[0]?.trim();
  if (!text || !name) throw wrongType(task, key, 'a module with its arguments, or a dictionary with "module"');
  const action = partOf(line, name);
  const args = readArguments(task, key, action, partOf(line, text.slice(name.length).trimStart()));
  if (!isDict(written)) return { action, args };
  const nested = readArguments(task, key, action, written.get('args') ?? null);
  const beside = [...written].filter(([field]) => field !== 'module' && field !== 'args');
  return { action, args: keepUnsafeMarks(new Map([...beside, ...args, ...nested]), [written, args, nested]) };
}

function findActionKey(task: Dict, kind: 'task' | 'handler', isAction: (name: string) => boolean): Value {
  const isKeyword = (key: Value) => typeof key === 'string' && (keywordsOf[kind].has(key) || isLoopKeyword(key));
  const keys = [...task.keys()].filter((key) => key === 'action' || key === 'local_action' || !isKeyword(key));
  const [first, second] = keys;
  if (first === undefined) {
    throw new ParseError('No module or action found in this task.', {
      at: positionOf(task),
      remedy: 'Name a module, or check the indentation of the lines below.',
    });
  }
  if (second === undefined) return first;
  const strays = keys.filter((key) => !isKeyword(key) && !isAction(textOf(key)));
  const stray = strays.find((key) => closest(textOf(key), [...keywordsOf[kind]])) ?? strays.at(-1);
  if (stray !== undefined) throw unknownKeyword(task, stray, kind);
  throw new ParseError(`Conflicting action statements: ${textOf(first)}, ${textOf(second)}.`, {
    at: positionOf(task, second),
    remedy: 'Give each module a task of its own.',
  });
}

function readWritten(task: Dict, key: Value): WrittenAction {
  const { action, args: inline } =
    key === 'action' || key === 'local_action'
      ? readActionKeyword(task, key)
      : { action: key, args: readArguments(task, key, key, task.get(key) ?? null) };
  const extra = task.get('args') ?? null;
  if (extra !== null && !isDict(extra) && !(extra instanceof Template)) throw wrongType(task, 'args', 'a dictionary');
  const args = isDict(extra) ? keepUnsafeMarks(new Map([...extra, ...inline]), [extra, inline]) : inline;
  const raw = args.get('_raw_params');
  if (raw instanceof Template && !takesFreeText(textOf(action)) && !(action instanceof Template)) {
    return { action, key, args: new Map([...args].filter(([name]) => name !== '_raw_params')), templatedArgs: raw };
  }
  return { action, key, args, templatedArgs: extra instanceof Template ? extra : undefined };
}

export function readAction(task: Dict, kind: 'task' | 'handler', isAction: (name: string) => boolean): WrittenAction {
  const key = findActionKey(task, kind, isAction);
  try {
    return readWritten(task, key);
  } catch (error) {
    if (!(error instanceof DroverError) || error.at) throw error;
    throw new ParseError(error.message, { at: positionOf(task, key), remedy: error.remedy });
  }
}
