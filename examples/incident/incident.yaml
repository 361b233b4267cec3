# yaml-language-server: $schema=../../schemas/plan.json
plan:
  - task_id: find
    assignee: logs
    input_from: {service: $input/service}

  - task_id: rate
    assignee: triage
    for_each: find/alerts
    input_from: {text: $item/text, error_percent: $item/error_percent}

  - task_id: page
    assignee: pager
    when: tasks.rate.exists(r, r.severity == 'high')
    input_from: {ratings: rate}

  - task_id: note
    assignee: editors
    input_from: {ratings: rate, draft: $previous/draft, request: $previous/request}
    repeat: {until: result.approved, max: 3}
