/** Keeps up to `max` answers of a pure function, and then starts afresh. */
export function remembering<Key, Value>(max: number, find: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    if (!known.has(key)) {
      if (known.size >= max) known.clear();
      known.set(key, find(key));
    }
    return known.get(key) as Value;
  };
}
