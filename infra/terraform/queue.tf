# The queue between a scheduler's wake-up and its consumer. It has no dead-letter queue, since a wake-up sends again
# whatever has not run.

locals {
  queue_count = var.queue == null ? 0 : 1
}

resource "aws_sqs_queue" "work" {
  count = local.queue_count

  name                       = "${var.name}-work"
  visibility_timeout_seconds = var.queue.consumer_timeout + 60
  message_retention_seconds  = 24 * 3600
  sqs_managed_sse_enabled    = true
  tags                       = var.tags

  lifecycle {
    precondition {
      condition     = var.wake_scheduler
      error_message = "Only a scheduler has a queue. Set wake_scheduler."
    }
  }
}

resource "aws_iam_role_policy" "consumer" {
  count = local.queue_count

  name = "${var.name}-tickguard-consumer"
  role = try(regex("[^/]+$", var.consumer.role), null)

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = concat(local.table_statements, [{
      Effect   = "Allow"
      Action   = ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
      Resource = aws_sqs_queue.work[0].arn
    }])
  })

  lifecycle {
    precondition {
      condition     = var.consumer != null
      error_message = "A queue needs a consumer: the aws_lambda_function whose handler is the queueHandler."
    }
  }
}

resource "aws_lambda_event_source_mapping" "consumer" {
  count = local.queue_count

  event_source_arn = aws_sqs_queue.work[0].arn
  function_name    = var.consumer.arn
  # Each run then has its own memory and timeout.
  batch_size              = 1
  function_response_types = ["ReportBatchItemFailures"]
  tags                    = var.tags

  scaling_config {
    maximum_concurrency = var.queue.max_consumers
  }

  # Lambda refuses a queue that the role cannot read yet.
  depends_on = [aws_iam_role_policy.consumer]

  lifecycle {
    precondition {
      condition     = coalesce(var.consumer.timeout, 3) <= var.queue.consumer_timeout
      error_message = "The consumer's timeout is longer than queue.consumer_timeout. Give both the same number."
    }
  }
}
