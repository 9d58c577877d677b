export type { EtcdStoreOptions } from "./options.ts";
export { etcdStore } from "./store.ts";
