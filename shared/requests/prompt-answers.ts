import type { RunDraft } from '../backend/backend.ts';
import type { Program, PromptQuestion } from '../engine/api.ts';
import type { Dict } from '../values/value.ts';

/** Asks every play's `vars_prompt` before the run starts, since a stack has no terminal. */
export async function withPromptAnswers(
  program: Program,
  draft: RunDraft,
  ask: (question: PromptQuestion) => Promise<string | undefined>,
): Promise<RunDraft> {
  const promptAnswers = new Map<number, Dict>();
  for (const question of (await program.questions?.()) ?? []) {
    const ofPlay: Dict = promptAnswers.get(question.playIndex) ?? new Map();
    promptAnswers.set(question.playIndex, ofPlay.set(question.name, question.valueFor(await ask(question))));
  }
  return promptAnswers.size > 0 ? { ...draft, program: { ...draft.program, promptAnswers } } : draft;
}
