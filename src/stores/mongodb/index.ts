export type { MongoDbCollection } from "./collection.ts";
export { mongoDbStore } from "./store.ts";
