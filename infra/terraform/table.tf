resource "aws_dynamodb_table" "leases" {
  count = var.existing_table == null ? 1 : 0

  name         = "${var.name}-leases"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "pk"
  tags         = var.tags

  attribute {
    name = "pk"
    type = "S"
  }

  ttl {
    attribute_name = "ttl"
    enabled        = true
  }
}

locals {
  table = var.existing_table != null ? var.existing_table : {
    name      = aws_dynamodb_table.leases[0].name
    arn       = aws_dynamodb_table.leases[0].arn
    hash_key  = null
    range_key = null
    ttl       = []
  }

  layout = {
    TICKGUARD_PARTITION_KEY = local.table.hash_key
    TICKGUARD_SORT_KEY      = local.table.range_key
    TICKGUARD_TTL_ATTRIBUTE = one(local.table.ttl[*].attribute_name)
  }
}
