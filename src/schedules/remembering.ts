/** Keeps up to `max` answers of a pure function, and then starts afresh. */
export function remembering<Key, Value>(max: number, find: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    const remembered = known.get(key);
    if (remembered !== undefined || known.has(key)) return remembered as Value;
    if (known.size >= max) known.clear();
    const found = find(key);
    known.set(key, found);
    return found;
  };
}
