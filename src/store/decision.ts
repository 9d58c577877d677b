/** With no `next`, nothing is written. */
export interface Decision<State, Result> {
  next?: State | undefined;
  result: Result;
}
