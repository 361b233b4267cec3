workers:
  checklist_clerk:
    module: cardmesh.services.workers.variety.checklist_clerk:worker
teams:
  variety: {}
