import { AttributeType, BillingMode, Table, type TableProps } from "aws-cdk-lib/aws-dynamodb";
import type { Construct } from "constructs";
import { ConfigError } from "../options/errors.ts";
import { PARTITION_KEY, TTL_ATTRIBUTE } from "../stores/dynamodb/layout.ts";

// Replicas check a condition in one Region only, so two Regions could both take a lease.
const FIXED = ["partitionKey", "sortKey", "timeToLiveAttribute", "billingMode", "replicationRegions"] as const;

export type LeaseTableProps = Omit<TableProps, (typeof FIXED)[number] | "readCapacity" | "writeCapacity">;

/**
 * An on-demand table with the key and the time to live that `dynamoDbStore` expects. Any number of jobs can share it.
 *
 * @example
 * import { Stack } from "aws-cdk-lib";
 * import { LeaseTable } from "tickguard/cdk";
 *
 * new LeaseTable(new Stack(), "Leases", { deletionProtection: true });
 */
export class LeaseTable extends Table {
  constructor(scope: Construct, id: string, props: LeaseTableProps = {}) {
    const fixed = FIXED.find((name) => (props as TableProps)[name] !== undefined);
    if (fixed) throw new ConfigError(`LeaseTable takes no ${fixed}. For that, use a Table of your own.`);
    super(scope, id, {
      ...props,
      partitionKey: { name: PARTITION_KEY, type: AttributeType.STRING },
      timeToLiveAttribute: TTL_ATTRIBUTE,
      billingMode: BillingMode.PAY_PER_REQUEST,
    });
  }
}
