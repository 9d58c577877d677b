// What a conditional write costs with no library at all. The benchmark measures a run against these.

import type { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import type { Collection } from "mongodb";
import type { Client } from "node-zookeeper-client";
import { DEFAULT_TABLE } from "../../src/stores/sql/table.ts";
import { ask } from "../../src/stores/zookeeper/client.ts";
import type { BareRow } from "./backend.ts";

const KEY = "bare";

export async function bareItem(client: DynamoDBClient, TableName: string): Promise<BareRow> {
  const { PutItemCommand } = await import("@aws-sdk/client-dynamodb");
  const Key = { pk: { S: KEY } };
  const item = (version: number, state: string) => ({ ...Key, rev: { S: `${version}` }, state: { S: state } });
  return {
    create: (state) => client.send(new PutItemCommand({ TableName, Item: item(0, state) })),
    async write(version, state) {
      const condition = {
        ConditionExpression: "rev = :rev",
        ExpressionAttributeValues: { ":rev": { S: `${version}` } },
      };
      await client.send(new PutItemCommand({ TableName, Item: item(version + 1, state), ...condition }));
      return true;
    },
  };
}

const SET_IF = `if redis.call('GET', KEYS[1]):sub(1, #ARGV[1]) ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2]) return 1`;

export const bareKey = (
  client: { set(key: string, value: string): Promise<unknown> },
  run: (script: string, key: string, args: string[]) => Promise<unknown>,
): BareRow => ({
  create: (state) => client.set(KEY, `0:${state}`),
  write: async (version, state) => (await run(SET_IF, KEY, [`${version}:`, `${version + 1}:${state}`])) === 1,
});

/** `query` gives the number of rows that it changed, and `mark` the placeholder for a value, counting from 1. */
export const bareSqlRow = (
  query: (text: string, values: string[]) => Promise<number | null>,
  mark: (at: number) => string,
): BareRow => ({
  create: (state) =>
    query(`insert into ${DEFAULT_TABLE} (id, rev, state) values (${mark(1)}, '0', ${mark(2)})`, [KEY, state]),
  async write(version, state) {
    const text = `update ${DEFAULT_TABLE} set rev = ${mark(1)}, state = ${mark(2)} where id = ${mark(3)} and rev = ${mark(4)}`;
    return (await query(text, [`${version + 1}`, state, KEY, `${version}`])) === 1;
  },
});

export const bareNode = (client: Client): BareRow => ({
  create: (state) => ask((done) => client.create(`/${KEY}`, Buffer.from(state), done)),
  write: (version, state) => ask((done) => client.setData(`/${KEY}`, Buffer.from(state), version, done)).then(Boolean),
});

export const bareDocument = (documents: Collection<{ _id: string }>): BareRow => ({
  create: (state) => documents.updateOne({ _id: KEY }, { $set: { rev: 0, state } }, { upsert: true }),
  async write(version, state) {
    const result = await documents.updateOne({ _id: KEY, rev: version }, { $set: { rev: version + 1, state } });
    return result.matchedCount === 1;
  },
});

export function bareEtcdKey(url: string): BareRow {
  const key = btoa(KEY);
  const post = async (path: string, request: object) =>
    (await fetch(`${url}/v3/kv/${path}`, { method: "POST", body: JSON.stringify(request) })).json();
  const pair = (state: string) => ({ key, value: Buffer.from(state).toString("base64") });
  return {
    create: (state) => post("put", pair(state)),
    async write(version, state) {
      // etcd's versions count up from 1.
      const compare = [{ key, target: "VERSION", version: version + 1 }];
      return "succeeded" in Object(await post("txn", { compare, success: [{ request_put: pair(state) }] }));
    },
  };
}
