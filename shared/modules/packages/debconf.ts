import { flag, has } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { ask, requireProgram } from '../../host/reading.ts';
import { sh } from '../../transport/script.ts';
import { linesOf } from '../../utilities/lines.ts';
import { pyCompare } from '../../values/compare.ts';
import { pyStr } from '../../values/text.ts';
import { isList, type Value } from '../../values/value.ts';
import { defineModule } from '../define.ts';

function parseAnswers(shown: string): Map<string, string> {
  const pairs = [...shown.matchAll(/^[* ]*([^:\n]+):(.*)$/gm)];
  return new Map(pairs.map(([, question = '', answer = '']) => [question.trim(), answer.trim()]));
}

const sorted = (choices: readonly string[]) => choices.toSorted((a, b) => pyCompare(a, b)).join(', ');

/** Ansible sorts a list of choices only for a question that has an answer already. */
function answerText(type: string, value: Value, isAnswered: boolean): string {
  if (type === 'boolean') return pyStr(value).toLowerCase();
  if (type !== 'multiselect' || !isList(value)) return pyStr(value);
  if (value.every((choice) => typeof choice === 'string')) return isAnswered ? sorted(value) : value.join(', ');
  throw new ModuleFailure("Invalid value provided for 'multiselect': every choice must be text.");
}

/** A list of choices has no order, but choices given as text have. */
function comparable(type: string, value: Value, existing: string): string {
  if (type === 'boolean') return existing.toLowerCase();
  return type === 'multiselect' && isList(value)
    ? sorted(existing.split(',').map((choice) => choice.trim()))
    : existing;
}

/** `debconf-show` hides passwords. The database is asked directly, which needs no further package. */
const passwordProbe = (question: string) => sh`printf 'GET %s\\n' ${question} | debconf-communicate`;

export const debconf = defineModule({
  name: 'debconf',
  unquoted: ['value', 'answer'],
  options: {
    name: { required: true, aliases: ['pkg'] },
    question: { aliases: ['selection', 'setting'] },
    vtype: {
      choices: ['boolean', 'error', 'multiselect', 'note', 'password', 'seen', 'select', 'string', 'text', 'title'],
    },
    value: { type: 'raw', aliases: ['answer'] },
    unseen: { type: 'bool', default: false },
  },
  requiredTogether: [['question', 'vtype', 'value']],
  async plan({ name, question, vtype, value, unseen }, { target }) {
    if (/\s/.test(name + (question ?? '')))
      throw new ModuleFailure('A package or question name cannot hold white space.');
    const { program, shown, password } = await ask(target, {
      program: has('debconf-show'),
      shown: sh`debconf-show -- ${name}`,
      password: vtype === 'password' && question !== undefined && passwordProbe(question),
    });
    requireProgram(program, 'debconf-show');
    if (shown.rc !== 0) throw new ModuleFailure(shown.stderr);
    const answers = parseAnswers(shown.stdout);
    const unchanged = { result: { msg: '', current: answers } };
    if (question === undefined) return unchanged;
    if (vtype === undefined || value === undefined) {
      throw new ModuleFailure('when supplying a question you must supply a valid vtype and value');
    }
    const answer = answerText(vtype, value, answers.has(question));
    if (linesOf(answer).length > 1) throw new ModuleFailure('A debconf answer cannot hold more than one line.');
    const existing = vtype === 'password' ? /^0 ?(.*)/.exec(password.stdout)?.[1] : answers.get(question);
    if (existing !== undefined && comparable(vtype, value, existing) === answer) return unchanged;

    const line = [name, question, vtype, answer].join(' ');
    const script = sh`printf '%s\\n' ${line} | debconf-set-selections ${flag('-u', unseen)}`;
    const shownAnswer = vtype === 'password' ? '(password omitted)' : answer;
    const previous = answers.has(question)
      ? new Map([[question, answers.get(question) ?? '']])
      : answers.set(question, '');
    const showing = (current: Map<string, Value>) => ({
      result: { msg: '', current, previous, diff: {} },
      diff: () => ({ before: previous, after: new Map([...previous, ...current]) }),
    });
    return {
      ...showing(new Map([[question, shownAnswer]])),
      work: () => ({ commands: [{ script }] }),
      preview: () =>
        showing(new Map([[question, vtype === 'multiselect' && isList(value) ? answer.split(', ') : shownAnswer]])),
    };
  },
});
