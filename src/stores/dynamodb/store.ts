import {
  type AttributeValue,
  type DynamoDBClient,
  GetItemCommand,
  type GetItemCommandOutput,
  PutItemCommand,
  ScanCommand,
  type ScanCommandOutput,
} from "@aws-sdk/client-dynamodb";
import {
  type CallOptions,
  PAGE_SIZE,
  type Row,
  SHARED_KEY_PREFIX,
  type Store,
  type StoreTime,
} from "../../lease/store.ts";
import { ConfigError, foreignRow, StoreError } from "../../options/errors.ts";
import { label } from "../../options/names.ts";
import { parseOptions } from "../../options/parse-options.ts";
import { explain } from "./explain.ts";
import { PARTITION_KEY, REV_ATTRIBUTE, SORT_KEY_VALUE, STATE_ATTRIBUTE, TTL_ATTRIBUTE } from "./layout.ts";
import { parseTable } from "./table.ts";

export interface DynamoDbStoreOptions {
  /** The table's name or ARN. */
  table: string;
  /** @default "pk" */
  partitionKey?: string | undefined;
  /** For a table that has one. Our items hold "tickguard" there. */
  sortKey?: string | undefined;
  /** @default "ttl" */
  ttlAttribute?: string | undefined;
}

type Item = Record<string, AttributeValue>;
type Command = GetItemCommand | PutItemCommand | ScanCommand;
type Reply = Pick<GetItemCommandOutput & ScanCommandOutput, "Item" | "Items" | "LastEvaluatedKey"> & {
  conflict?: true;
};

const OPTIONS = { table: parseTable, partitionKey: label("PK"), sortKey: label("SK"), ttlAttribute: label("ttl") };

function toRow(item: Item | undefined): Row | undefined {
  const rev = item?.[REV_ATTRIBUTE]?.S;
  const state = item?.[STATE_ATTRIBUTE]?.S;
  return rev && state !== undefined ? { rev, state } : undefined;
}

/** Expressions have no clock, so the time comes from the reply's `Date` header, which is a second wide. */
async function send(
  client: DynamoDBClient,
  command: Command,
  { signal }: CallOptions = {},
): Promise<Reply & { time: StoreTime }> {
  let date: number | undefined;
  (command as GetItemCommand).middlewareStack.add(
    (next) => async (args) => {
      const result = await next(args);
      date = Date.parse((result.response as { headers: { date: string } }).headers.date);
      return result;
    },
    { step: "deserialize", priority: "low" },
  );
  const reply: Reply = await client
    .send(command as GetItemCommand, { abortSignal: signal as AbortSignal })
    .catch((error) => {
      if (error?.name !== "ConditionalCheckFailedException") throw explain(error, command.input.TableName);
      return { conflict: true, Item: error.Item };
    });
  if (!date) {
    throw new StoreError("DynamoDB's reply has no Date header, which is its clock. Check any proxy.", {
      kind: "refused",
    });
  }
  return { ...reply, time: { earliest: date, latest: date + 1000 } };
}

/**
 * Keeps each row in one item, in a table of its own or beside your other items.
 *
 * @example
 * import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
 * import { dynamoDbStore } from "tickguard/dynamodb";
 *
 * const store = dynamoDbStore(new DynamoDBClient(), { table: "tickguard-leases" });
 */
export function dynamoDbStore(client: DynamoDBClient, options: DynamoDbStoreOptions): Store {
  if (typeof client?.send !== "function")
    throw new ConfigError("dynamoDbStore needs a client, such as new DynamoDBClient().");
  const {
    table,
    partitionKey = PARTITION_KEY,
    sortKey,
    ttlAttribute = TTL_ATTRIBUTE,
  } = parseOptions(OPTIONS, options, ["table"]);
  if (new Set([partitionKey, sortKey, ttlAttribute]).size < 3) {
    throw new ConfigError("partitionKey, sortKey and ttlAttribute must differ.");
  }

  const keyOf = (key: string): Item => ({
    [partitionKey]: { S: SHARED_KEY_PREFIX + key },
    ...(sortKey && { [sortKey]: { S: SORT_KEY_VALUE } }),
  });

  function ourRow(key: string, item: Item | undefined): Row | undefined {
    const row = toRow(item);
    if (item && !row) throw foreignRow(SHARED_KEY_PREFIX + key);
    return row;
  }

  const read: Store["read"] = async (key, call) => {
    const { Item, time } = await send(
      client,
      new GetItemCommand({ TableName: table, Key: keyOf(key), ConsistentRead: true }),
      call,
    );
    return { row: ourRow(key, Item), time };
  };

  return {
    read,
    async swap(key, rev, next, call) {
      const command = new PutItemCommand({
        TableName: table,
        Item: {
          ...keyOf(key),
          [REV_ATTRIBUTE]: { S: next.rev },
          [STATE_ATTRIBUTE]: { S: next.state },
          ...(next.deleteAt && { [ttlAttribute]: { N: `${Math.ceil(next.deleteAt / 1000)}` } }),
        },
        ...(rev === undefined
          ? { ConditionExpression: "attribute_not_exists(#key)", ExpressionAttributeNames: { "#key": partitionKey } }
          : { ConditionExpression: `${REV_ATTRIBUTE} = :rev`, ExpressionAttributeValues: { ":rev": { S: rev } } }),
        ReturnValuesOnConditionCheckFailure: "ALL_OLD",
      });
      const { conflict, Item, time } = await send(client, command, call);
      if (!conflict) return { row: { rev: next.rev, state: next.state }, time };
      // No item means that the row is gone, or that this is an emulator, which leaves it out.
      return Item ? { row: ourRow(key, Item), time } : read(key, call);
    },
    async list(prefix, cursor, call) {
      const command = new ScanCommand({
        TableName: table,
        ConsistentRead: true,
        Limit: PAGE_SIZE,
        FilterExpression: "begins_with(#key, :prefix)",
        ExpressionAttributeNames: { "#key": partitionKey },
        ExpressionAttributeValues: { ":prefix": { S: SHARED_KEY_PREFIX + prefix } },
        ExclusiveStartKey: cursor && JSON.parse(cursor),
      });
      const { Items = [], LastEvaluatedKey, time } = await send(client, command, call);
      const rows = Items.flatMap((item) => {
        const row = toRow(item);
        return row ? [{ key: item[partitionKey]?.S?.slice(SHARED_KEY_PREFIX.length) ?? "", ...row }] : [];
      });
      return { rows, cursor: LastEvaluatedKey && JSON.stringify(LastEvaluatedKey), time };
    },
  };
}
