/** As `filter`, but gives the same list if all of it is kept. That is the usual case, and so makes no garbage. */
export const keeping = <T>(list: T[], isKept: (each: T) => boolean): T[] =>
  list.every(isKept) ? list : list.filter(isKept);
