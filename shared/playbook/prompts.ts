import { randomBytes } from 'node:crypto';
import type { Program, PromptQuestion } from '../engine/api.ts';
import { listOf, textOf } from '../engine/written.ts';
import { cryptPassword, randomSalt } from '../values/crypt.ts';
import { Random } from '../values/random.ts';
import { type Dict, isDict, trusted } from '../values/value.ts';
import { Keywords } from './execute/keywords.ts';
import { resolveStatically } from './load/lineage.ts';
import type { Play } from './model.ts';
import { loaded } from './program.ts';
import type { Project } from './project.ts';

function encrypted(keywords: Keywords, scheme: string, password: string): string {
  const salt =
    keywords.text('salt') ?? randomSalt(scheme, Random.unpredictable(randomBytes), keywords.integer('salt_size'));
  return cryptPassword(scheme, password, salt);
}

function readQuestion(project: Project, play: Play, playIndex: number, entry: Dict): PromptQuestion {
  const keywords = new Keywords(
    { resolve: (value) => resolveStatically(project, play.lineage, value, play.at) },
    entry,
  );
  const name = keywords.text('name') ?? '';
  const prompt = keywords.text('prompt') ?? name;
  const fallback = keywords.value('default');
  return {
    playIndex,
    name,
    question: fallback === undefined ? `${prompt}: ` : `${prompt} [${textOf(fallback)}]: `,
    echo: !(keywords.flag('private') ?? true),
    confirm: keywords.flag('confirm') ?? false,
    valueFor(answer) {
      const value = answer || (fallback ?? answer ?? null);
      const scheme = keywords.text('encrypt');
      if (scheme) return encrypted(keywords, scheme, textOf(value));
      return answer && !keywords.flag('unsafe') ? trusted(answer) : value;
    },
  };
}

/** Every question that `--extra-vars` does not already answer. */
export function promptQuestions(program: Program): PromptQuestion[] {
  const { project, plays } = loaded(program);
  return plays.flatMap((play, index) =>
    listOf(play.lineage.play.written.get('vars_prompt'))
      .filter(isDict)
      .map((entry) => readQuestion(project, play, index, entry))
      .filter(({ name }) => !project.options.extraVars.has(name)),
  );
}
