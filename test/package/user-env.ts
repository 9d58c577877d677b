import { delimiter, join } from "node:path";

/** npm puts this project's own Node first on the PATH. A user has only the machine's. */
export const userEnv = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|NODE_PATH$)/i.test(name))),
  PATH: process.env.PATH.split(delimiter)
    .filter((path) => !path.endsWith(join("node_modules", ".bin")))
    .join(delimiter),
};
