locals {
  alarm_actions = concat(aws_sns_topic.alarms[*].arn, var.notify_topic_arns)

  alarms = {
    undelivered = {
      namespace   = "AWS/SQS"
      metric      = "ApproximateNumberOfMessagesVisible"
      statistic   = "Maximum"
      dimensions  = tomap({ QueueName = one(aws_sqs_queue.dead_letters[*].name) })
      threshold   = 1
      description = "Scheduler could not deliver a tick of ${var.name}. Delete the queue's messages once you have dealt with them, or this alarm cannot go off again."
    }

    # Lambda counts the events that it gives up on, whatever destination they go to. An alarm on the queue
    # would stay on from the first, and tell nobody of the next.
    failed = {
      namespace   = "AWS/Lambda"
      metric      = "AsyncEventsDropped"
      statistic   = "Sum"
      dimensions  = tomap({ FunctionName = var.function.function_name })
      threshold   = 1
      description = "Lambda gave up on a tick of ${var.name}. See the function's failure destination."
    }

    consumer-failed = {
      namespace   = "AWS/Lambda"
      metric      = "Errors"
      statistic   = "Sum"
      dimensions  = tomap({ FunctionName = try(var.consumer.function_name, null) })
      threshold   = 1
      description = "The consumer of ${var.name} died, or could not start. See its log."
    }

    # A message stays in the queue while its job runs.
    queue-stalled = {
      namespace   = "AWS/SQS"
      metric      = "ApproximateAgeOfOldestMessage"
      statistic   = "Maximum"
      dimensions  = tomap({ QueueName = one(aws_sqs_queue.work[*].name) })
      threshold   = try(var.queue.consumer_timeout + 600, null)
      description = "Messages wait too long for the consumer of ${var.name}. See that it runs and reaches its table, or allow more consumers."
    }
  }

  wake_up_alarms = {
    failed = {
      metric      = "Errors"
      comparison  = "GreaterThanOrEqualToThreshold"
      periods     = 1
      missing     = "notBreaching"
      description = "A wake-up of ${var.name} failed: a tick was given up, the store failed or the function died. See its log."
    }

    silent = {
      metric      = "Invocations"
      comparison  = "LessThanThreshold"
      periods     = 2
      missing     = "breaching"
      description = "Nothing has woken ${var.name} for ten minutes, so none of its jobs run."
    }
  }
}

resource "aws_cloudwatch_metric_alarm" "this" {
  for_each = toset(concat(
    var.wake_scheduler ? [] : ["undelivered", "failed"],
    var.queue == null ? [] : ["consumer-failed", "queue-stalled"],
  ))

  alarm_name          = "${var.name}-${each.key}"
  alarm_description   = local.alarms[each.key].description
  namespace           = local.alarms[each.key].namespace
  metric_name         = local.alarms[each.key].metric
  dimensions          = local.alarms[each.key].dimensions
  statistic           = local.alarms[each.key].statistic
  period              = 300
  evaluation_periods  = 1
  comparison_operator = "GreaterThanOrEqualToThreshold"
  threshold           = local.alarms[each.key].threshold
  treat_missing_data  = "notBreaching"
  alarm_actions       = local.alarm_actions
  tags                = var.tags
}

# A scheduler keeps its ticks in the table, so no queue has to, and these alarms clear by themselves.
resource "aws_cloudwatch_metric_alarm" "wake_up" {
  for_each = { for name, alarm in local.wake_up_alarms : name => alarm if var.wake_scheduler }

  alarm_name          = "${var.name}-wake-up-${each.key}"
  alarm_description   = each.value.description
  namespace           = "AWS/Lambda"
  metric_name         = each.value.metric
  dimensions          = { FunctionName = var.function.function_name }
  statistic           = "Sum"
  period              = 300
  evaluation_periods  = each.value.periods
  comparison_operator = each.value.comparison
  threshold           = 1
  treat_missing_data  = each.value.missing
  alarm_actions       = local.alarm_actions
  tags                = var.tags
}

# Not encrypted: CloudWatch cannot publish to a topic under the key that AWS manages.
resource "aws_sns_topic" "alarms" {
  count = length(var.notify_emails) > 0 ? 1 : 0

  name = "${var.name}-alarms"
  tags = var.tags
}

resource "aws_sns_topic_subscription" "email" {
  for_each = toset([for email in var.notify_emails : trimspace(email)])

  topic_arn = aws_sns_topic.alarms[0].arn
  protocol  = "email"
  endpoint  = each.key
}

check "alarms_reach_someone" {
  assert {
    condition     = length(var.notify_emails) + length(var.notify_topic_arns) > 0
    error_message = "The alarms of ${var.name} reach nobody. Set notify_emails or notify_topic_arns."
  }
}
