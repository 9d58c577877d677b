import { Stack } from "aws-cdk-lib";
import type { CfnTable } from "aws-cdk-lib/aws-dynamodb";
import { Construct } from "constructs";
import { ConfigError } from "../options/errors.ts";
import { PARTITION_KEY, TTL_ATTRIBUTE } from "../stores/dynamodb/layout.ts";

/** What a `Table`'s resource and a `TableV2`'s have in common. */
interface Layout {
  keySchema?: CfnTable.KeySchemaProperty[];
  attributeDefinitions?: CfnTable.AttributeDefinitionProperty[];
  timeToLiveSpecification?: CfnTable.TimeToLiveSpecificationProperty;
}

/** The names in which a table differs from the store's defaults. An imported table does not tell its own. */
export function layoutVariables(table: unknown): Record<string, string> {
  if (!Construct.isConstruct(table)) return {};
  const { keySchema, attributeDefinitions, timeToLiveSpecification } = Object(table.node.defaultChild);
  const layout: Layout = Stack.of(table).resolve({ keySchema, attributeDefinitions, timeToLiveSpecification });

  const variables: Record<string, string> = {};
  for (const { attributeName, keyType } of layout.keySchema ?? []) {
    const definition = layout.attributeDefinitions?.find((each) => each.attributeName === attributeName);
    if (definition && definition.attributeType !== "S") {
      throw new ConfigError(`The key "${attributeName}" of ${table.node.path} must be a string. Use a LeaseTable.`);
    }
    if (keyType === "RANGE") variables.TICKGUARD_SORT_KEY = attributeName;
    else if (attributeName !== PARTITION_KEY) variables.TICKGUARD_PARTITION_KEY = attributeName;
  }
  const ttl = layout.timeToLiveSpecification?.attributeName;
  if (ttl && ttl !== TTL_ATTRIBUTE) variables.TICKGUARD_TTL_ATTRIBUTE = ttl;
  return variables;
}
