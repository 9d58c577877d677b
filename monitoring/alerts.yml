# Prometheus alert rules for the admin handler's /metrics. They expect a scrape job named "tickguard".
groups:
  - name: tickguard
    rules:
      - alert: TickguardJobStuck
        expr: tickguard_jobs{health="stuck"} > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.job_name }} is stuck: a run hangs or died, or a hold keeps its ticks out."

      - alert: TickguardJobOverdue
        expr: tickguard_jobs{health="overdue"} > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.job_name }} is overdue: a tick was due and nothing started."

      # Waits out the platform's own retries.
      - alert: TickguardJobFailing
        expr: tickguard_jobs{health="failing"} > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.job_name }} is failing: its latest run failed or was abandoned, or a tick is lost."

      - alert: TickguardJobUnknown
        expr: tickguard_jobs{health="unknown"} > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.job_name }} is not watched: its row or its schedule cannot be read."

      - alert: TickguardJobLeftPaused
        expr: tickguard_jobs_paused > 0
        for: 1d
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.job_name }} has been paused for a day."

      - alert: TickguardJobsUnread
        expr: tickguard_listing_complete == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Some jobs are not watched: raise maxJobs."

      - alert: TickguardNoJobs
        expr: tickguard_listed_jobs == 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "No job was found: check the store and the namespace."

      - alert: TickguardDown
        expr: up{job="tickguard"} == 0 or absent(up{job="tickguard"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "No job is watched: the admin handler or its store does not answer."
