import type { Backend, RunDraft } from '../backend/backend.ts';
import { type PromptQuestion, promptQuestions } from '../playbook/prompts.ts';
import { hasTaskFiles } from '../run/front-ends.ts';
import type { Dict } from '../values/value.ts';

/** Loads the project and asks every play's `vars_prompt` before the run starts, since a stack has no terminal. */
export async function withPromptAnswers(
  backend: Backend,
  draft: RunDraft,
  warn: (message: string) => void,
  ask: (question: PromptQuestion) => Promise<string | undefined>,
): Promise<RunDraft> {
  const program = await backend.load(draft.program, warn);
  const promptAnswers = new Map<number, Dict>();
  for (const question of hasTaskFiles(draft.program) ? promptQuestions(program) : []) {
    const ofPlay: Dict = promptAnswers.get(question.playIndex) ?? new Map();
    promptAnswers.set(question.playIndex, ofPlay.set(question.name, question.valueFor(await ask(question))));
  }
  return promptAnswers.size > 0 ? { ...draft, program: { ...draft.program, promptAnswers } } : draft;
}
