# yaml-language-server: $schema=../../schemas/mesh.json
workers:
  logs: {module: "responders.py:logs"}
  triage: {module: "responders.py:triage"}
  pager: {module: "responders.py:pager"}
  writer: {module: "responders.py:writer"}
  reviewer: {module: "responders.py:reviewer"}
  editors: {team: editors}

teams:
  incident:
    description: Rates a service's alerts, pages someone for a serious one, and writes a note.
    plan: incident.yaml
    workers: [logs, triage, pager, editors]
    input_schema:
      type: object
      properties:
        service: {type: string}
      required: [service]
    demo:
      - input: {service: search}

  editors:
    description: Improves a status note, and has it reviewed.
    workers: [writer, reviewer]
    plan:
      - task_id: write
        assignee: writer
        input_from: {draft: $input/draft, request: $input/request, ratings: $input/ratings}
      - task_id: review
        assignee: reviewer
        input_from: {draft: write/draft}
    input_schema:
      type: object
      properties:
        ratings: {type: array}
        draft: {type: string, default: ""}
        request: {type: string, default: ""}
      required: [ratings]
    output_schema:
      type: object
      properties:
        draft: {type: string, x-cardmesh: {label: Note, key: true}}
        approved: {type: boolean}
        request: {type: string}
      required: [draft, approved, request]

schedules:
  morning: {cron: "30 8 * * 1-5", timezone: Europe/Oslo, team: incident, input: {service: search}}
